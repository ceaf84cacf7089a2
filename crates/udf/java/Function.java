package pigiron.worker;

import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import org.apache.pig.Algebraic;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.util.MonitoredUDFExecutor;
import org.apache.pig.builtin.MonitoredUDF;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.PigContext;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** One call in a script, and the instances that a task of Pig's would have for it. */
final class Function {
    enum Step { WHOLE, INITIAL, INTERMEDIATE, FINAL }

    /** Whether an Accumulator has been given any of the group in hand. */
    boolean hasAccumulated;

    private final FuncSpec spec;
    private final String signature;
    private final Schema input;
    private final Map<Step, Instance> instances = new EnumMap<>(Step.class);

    static final class Instance {
        final EvalFunc<?> function;
        private final MonitoredUDFExecutor monitor;

        private Instance(EvalFunc<?> function) {
            this.function = function;
            boolean isMonitored = function.getClass().isAnnotationPresent(MonitoredUDF.class);
            monitor = isMonitored ? new MonitoredUDFExecutor(function) : null;
        }

        Object exec(Tuple arguments) throws IOException {
            return monitor == null ? function.exec(arguments) : monitor.monitorExec(arguments);
        }
    }

    Function(FuncSpec spec, String signature, Schema input) {
        this.spec = spec;
        this.signature = signature;
        this.input = input;
    }

    /** As in Pig, it is not the instance that the front end used, so only the UDFContext carries anything over. */
    Instance instance(Step step) {
        Job.backEnd();
        Instance instance = instances.get(step);
        if (instance == null) {
            var function = (EvalFunc<?>) PigContext.instantiateFuncFromSpec(spec(step));
            function.setUDFContextSignature(signature);
            function.setInputSchema(input);
            function.setReporter(Progress.REPORTER);
            function.setPigLogger(Warnings.LOGGER);
            instance = new Instance(function);
            instances.put(step, instance);
        }
        return instance;
    }

    private FuncSpec spec(Step step) {
        if (step == Step.WHOLE) {
            return spec;
        }
        var whole = (Algebraic) instance(Step.WHOLE).function;
        var part = new FuncSpec(step == Step.INITIAL
                ? whole.getInitial()
                : step == Step.INTERMEDIATE ? whole.getIntermed() : whole.getFinal());
        // Pig gives each step the arguments of the DEFINE, whatever the function says.
        part.setCtorArgs(spec.getCtorArgs());
        return part;
    }

    /** Ends the job. The next one has new instances. */
    void finish() {
        try {
            for (Instance instance : instances.values()) {
                instance.function.finish();
                if (instance.monitor != null) {
                    instance.monitor.terminate();
                }
            }
        } finally {
            instances.clear();
        }
    }
}
