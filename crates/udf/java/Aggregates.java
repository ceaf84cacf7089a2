package pigiron.worker;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.Accumulator;
import org.apache.pig.TerminatingAccumulator;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DefaultDataBag;
import org.apache.pig.data.SingleTupleBag;
import org.apache.pig.data.Tuple;

/**
 * Runs Algebraic functions and Accumulators on parts of groups. Each row of a request is a group: the function's
 * arguments, of which the one at `argument` is a bag, and for an Algebraic function then a tuple of partial results.
 */
final class Aggregates {
    private final Message request;
    private final Function function;
    private final int argument;

    private Aggregates(Message request) {
        this.request = request;
        function = Functions.of(request);
        argument = (int) request.number("argument");
    }

    static Message combine(Message request) {
        var groups = new Aggregates(request);
        return Functions.forEachRow(request.rows, request.rows, row -> {
            List<Tuple> states = groups.states(row);
            groups.addInitial(row, states);
            return groups.ofStates(Function.Step.INTERMEDIATE, states);
        });
    }

    static Message conclude(Message request) {
        return Functions.forEachRow(request.rows, request.rows, new Aggregates(request)::conclude);
    }

    static Message accumulate(Message request) {
        int ended = request.rows - (request.flag("goes_on") ? 1 : 0);
        var groups = new Aggregates(request);
        return Functions.forEachRow(request.rows, ended, row -> {
            return groups.accumulate(row, row > 0 || !request.flag("continues"), row < ended);
        });
    }

    private DataBag bag(int row) {
        return (DataBag) request.columns[argument][row];
    }

    @SuppressWarnings("unchecked")
    private List<Tuple> states(int row) {
        var states = (Tuple) request.columns[request.columns.length - 1][row];
        return states == null ? new ArrayList<>() : (List<Tuple>) (List<?>) states.getAll();
    }

    private Tuple arguments(int row) {
        return Message.tuple(request.columns, request.columns.length - 1, row);
    }

    private void addInitial(int row, List<Tuple> states) throws IOException {
        Function.Instance initial = function.instance(Function.Step.INITIAL);
        for (Tuple tuple : bag(row)) {
            Tuple arguments = arguments(row);
            arguments.set(argument, new SingleTupleBag(tuple));
            states.add((Tuple) copy(initial.exec(arguments)));
            Progress.REPORTER.progress();
        }
    }

    /** Pig writes a partial result out before the next call, so a step may use the same objects again. */
    private static Object copy(Object value) {
        if (value instanceof Tuple) {
            var fields = new ArrayList<Object>(((Tuple) value).getAll());
            fields.replaceAll(Aggregates::copy);
            return Message.TUPLES.newTupleNoCopy(fields);
        }
        if (value instanceof DataBag) {
            var tuples = new ArrayList<Tuple>();
            ((DataBag) value).forEach(tuple -> tuples.add((Tuple) copy(tuple)));
            return new DefaultDataBag(tuples);
        }
        if (value instanceof Map) {
            var entries = new HashMap<Object, Object>((Map<?, ?>) value);
            entries.replaceAll((key, entry) -> copy(entry));
            return entries;
        }
        return value instanceof DataByteArray ? new DataByteArray(((DataByteArray) value).get().clone()) : value;
    }

    private Object ofStates(Function.Step step, List<Tuple> states) throws IOException {
        return function.instance(step).exec(Message.TUPLES.newTuple(new DefaultDataBag(states)));
    }

    private Object conclude(int row) throws IOException {
        List<Tuple> states = states(row);
        if (bag(row) != null && bag(row).size() > 0) {
            // Hadoop need not run its combiner, but it nearly always does, and some functions count on that.
            var fresh = new ArrayList<Tuple>();
            addInitial(row, fresh);
            states.add((Tuple) ofStates(Function.Step.INTERMEDIATE, fresh));
        }
        // Pig never gives the steps an empty group.
        return states.isEmpty()
                ? function.instance(Function.Step.WHOLE).exec(arguments(row))
                : ofStates(Function.Step.FINAL, states);
    }

    private Object accumulate(int row, boolean starts, boolean ends) throws IOException {
        Function.Instance instance = function.instance(Function.Step.WHOLE);
        if (bag(row) == null) {
            return instance.exec(request.tuple(row));
        }
        var accumulator = (Accumulator<?>) instance.function;
        if (starts) {
            accumulator.cleanup();
            function.hasAccumulated = false;
        }
        boolean isFinished =
                accumulator instanceof TerminatingAccumulator && ((TerminatingAccumulator<?>) accumulator).isFinished();
        // An empty piece is passed on only if it is the whole group.
        if (!isFinished && (bag(row).size() > 0 || (ends && !function.hasAccumulated))) {
            accumulator.accumulate(request.tuple(row));
            function.hasAccumulated = true;
        }
        if (!ends) {
            return null;
        }
        Object result = Encoder.frozen(accumulator.getValue());
        accumulator.cleanup();
        return result;
    }
}
