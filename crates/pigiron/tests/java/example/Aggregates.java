package example;

import java.io.IOException;
import org.apache.pig.Accumulator;
import org.apache.pig.Algebraic;
import org.apache.pig.EvalFunc;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;

/** Sums of a bag's first field, whose results say how they were reached. */
public final class Aggregates {
    private static long sum(Object bag) throws IOException {
        long sum = 0;
        for (Tuple tuple : (DataBag) bag) {
            if (((Number) tuple.get(0)).longValue() < 0) {
                throw new IOException("a negative number");
            }
            sum += ((Number) tuple.get(0)).longValue();
        }
        return sum;
    }

    /** An optional second argument multiplies the sum. */
    public static class Combined extends EvalFunc<String> implements Algebraic {
        @Override
        public String exec(Tuple input) throws IOException {
            return "whole " + sum(input.get(0));
        }

        @Override
        public String getInitial() {
            return Part.class.getName();
        }

        @Override
        public String getIntermed() {
            return Part.class.getName();
        }

        @Override
        public String getFinal() {
            return Last.class.getName();
        }
    }

    public static class Part extends EvalFunc<Tuple> {
        @Override
        public Tuple exec(Tuple input) throws IOException {
            int factor = input.size() > 1 ? (Integer) input.get(1) : 1;
            return TupleFactory.getInstance().newTuple((Object) (factor * sum(input.get(0))));
        }
    }

    public static class Last extends EvalFunc<String> {
        @Override
        public String exec(Tuple input) throws IOException {
            return "combined " + sum(input.get(0));
        }
    }

    public static class Streamed extends EvalFunc<String> implements Accumulator<String> {
        private long sum;

        @Override
        public String exec(Tuple input) throws IOException {
            return "whole " + sum(input.get(0));
        }

        @Override
        public void accumulate(Tuple input) throws IOException {
            if (((DataBag) input.get(0)).size() > 20_000) {
                throw new IOException("too many at once");
            }
            sum += sum(input.get(0));
        }

        @Override
        public String getValue() {
            return "streamed " + sum;
        }

        @Override
        public void cleanup() {
            sum = 0;
        }
    }
}
