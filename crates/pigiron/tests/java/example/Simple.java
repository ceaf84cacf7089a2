package example;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.pig.EvalFunc;
import org.apache.pig.FilterFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.builtin.MonitoredUDF;
import org.apache.pig.builtin.OutputSchema;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** Functions of one row. */
public final class Simple {
    public static class Greet extends EvalFunc<String> {
        private final String greeting;

        public Greet() {
            this("hello");
        }

        public Greet(String greeting) {
            this.greeting = greeting;
        }

        @Override
        public String exec(Tuple input) throws IOException {
            return input.get(0) == null ? null : greeting + " " + input.get(0);
        }
    }

    public static class IsOdd extends FilterFunc {
        @Override
        public Boolean exec(Tuple input) throws IOException {
            return (Integer) input.get(0) % 2 != 0;
        }
    }

    /** Returns the same object every time, which Pig allows. */
    @OutputSchema("pair:(n:int, square:long)")
    public static class Square extends EvalFunc<Tuple> {
        private final Tuple pair = TupleFactory.getInstance().newTuple(2);

        @Override
        public Tuple exec(Tuple input) throws IOException {
            int n = (Integer) input.get(0);
            pair.set(0, n);
            pair.set(1, (long) n * n);
            return pair;
        }
    }

    public static class Same extends EvalFunc<Object> {
        @Override
        public Object exec(Tuple input) throws IOException {
            return input.get(0);
        }

        @Override
        public Schema outputSchema(Schema input) {
            return input;
        }
    }

    public static class ClassOf extends EvalFunc<String> {
        @Override
        public String exec(Tuple input) throws IOException {
            return DataType.findTypeName(input.get(0));
        }
    }

    public static class Overloaded extends ClassOf {
        @Override
        public List<FuncSpec> getArgToFuncMapping() {
            return Arrays.asList(
                    new FuncSpec(ClassOf.class.getName(), new Schema(new Schema.FieldSchema(null, DataType.LONG))),
                    new FuncSpec(Greet.class.getName(), new Schema(new Schema.FieldSchema(null, DataType.DOUBLE))));
        }
    }

    public static class Count extends EvalFunc<Integer> {
        private int calls;

        @Override
        public Integer exec(Tuple input) {
            return ++calls;
        }
    }

    @MonitoredUDF(timeUnit = TimeUnit.SECONDS, duration = 2, intDefault = -1)
    public static class Slow extends EvalFunc<Integer> {
        @Override
        public Integer exec(Tuple input) throws IOException {
            while (input.get(0).equals(2) && !Thread.interrupted()) {
                LockSupport.park();
            }
            return (Integer) input.get(0);
        }
    }

    /** Misbehaves as its argument says when it is given a 2. */
    public static class Trouble extends EvalFunc<Object> {
        private final String kind;

        public Trouble(String kind) {
            this.kind = kind;
        }

        @Override
        public Object exec(Tuple input) throws IOException {
            if (!input.get(0).equals(2)) {
                return input.get(0);
            }
            switch (kind) {
                case "throw": throw new IOException("no twos", new ArithmeticException("too even"));
                case "exit": Runtime.getRuntime().halt(3); return null;
                case "object": return new StringBuilder();
                case "print": System.out.println("a two"); return 2;
                case "hang": while (true) LockSupport.park();
                default: return 2;
            }
        }

        @Override
        public Schema outputSchema(Schema input) {
            return new Schema(new Schema.FieldSchema("n", DataType.INTEGER));
        }

        @Override
        public void finish() {
            if (kind.equals("finish")) {
                throw new IllegalStateException("cannot flush");
            }
        }
    }
}
