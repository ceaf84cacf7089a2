package pigiron.worker;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.Accumulator;
import org.apache.pig.Algebraic;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.impl.PigContext;

/** Binds EvalFunc and FilterFunc classes, and calls them for each row of a batch. */
final class Functions {
    private static final Map<Long, Function> BOUND = new LinkedHashMap<>();

    /** What a user's code gives for one row of a request. */
    interface RowAction {
        Object run(int row) throws IOException;
    }

    private Functions() {}

    static Function of(Message request) {
        return BOUND.get(request.number("id"));
    }

    static Message bind(Message request) throws Exception {
        Job.frontEnd();
        FuncSpec spec = request.get("class") == null ? Scripts.spec(request) : Job.spec(request);
        if (!EvalFunc.class.isAssignableFrom(PigContext.resolveClassName(spec.getClassName()))) {
            throw new Failure("`" + spec.getClassName() + "` is not an EvalFunc, so it cannot be called");
        }
        var call = new FrontEnd(spec, Schemas.toSchema(request.items("arguments")));
        Object output = Schemas.fromField(call.output());
        EvalFunc<?> function = call.function();
        if (function.needEndOfAllInputProcessing()) {
            throw new Failure("it asks to be called again at the end of its input, which is not supported");
        }
        BOUND.put(request.number("id"), new Function(call.spec(), call.signature(), function.getInputSchema()));
        return Message.ok()
                .with("output", output)
                .with("parameters", call.casts())
                .with("deterministic", function.allowCompileTimeCalculation())
                .with("algebraic", function instanceof Algebraic && !Job.isOn("pig.exec.nocombiner", false))
                .with("accumulator", function instanceof Accumulator && Job.isOn("opt.accumulator", true))
                .with("piece", Long.valueOf(Job.properties().getProperty("pig.accumulative.batchsize", "20000").trim()))
                .with("files", files(function));
    }

    /** What the function expects to find in its working folder. */
    private static List<String> files(EvalFunc<?> function) {
        var files = new ArrayList<String>();
        List<String> cached = function.getCacheFiles();
        List<String> shipped = function.getShipFiles();
        if (cached != null) {
            files.addAll(cached);
        }
        if (shipped != null) {
            for (String file : shipped) {
                // A function ships the jars that it needs, and those are on the class path already.
                if (file != null && !file.endsWith(".jar")) {
                    files.add(new File(file).getAbsolutePath());
                }
            }
        }
        return files;
    }

    static Message call(Message request) {
        Function.Instance instance = of(request).instance(Function.Step.WHOLE);
        return forEachRow(request.rows, request.rows, new RowAction() {
            @Override
            public Object run(int row) throws IOException {
                return instance.exec(request.tuple(row));
            }
        });
    }

    /** Runs the action for each row, and replies with the results of the first few. */
    static Message forEachRow(int rows, int wanted, RowAction action) {
        var results = new Object[rows];
        int row = 0;
        try {
            for (; row < rows; row++) {
                Progress.row = row;
                results[row] = Encoder.frozen(action.run(row));
            }
        } catch (Throwable thrown) {
            throw new Failure(thrown).at(row);
        }
        return Message.ok().withColumns(wanted, results);
    }

    static Message finish() {
        Job.backEnd();
        for (Function function : BOUND.values()) {
            function.finish();
        }
        return Message.ok();
    }
}
