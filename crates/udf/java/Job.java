package pigiron.worker;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.counters.GenericCounter;
import org.apache.hadoop.mapreduce.util.ConfigUtil;
import org.apache.pig.FuncSpec;
import org.apache.pig.backend.hadoop.executionengine.TaskContext;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigMapReduce;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PhysicalOperator;
import org.apache.pig.impl.PigContext;
import org.apache.pig.impl.util.UDFContext;
import org.apache.pig.tools.pigstats.PigStatusReporter;
import org.joda.time.DateTimeZone;

/** What Pig sets up around a user's class: the job's properties, and whether this is its front end or a task. */
final class Job {
    private static Properties properties = new Properties();
    /** That of a task, once one has needed it. */
    private static Configuration taskConfiguration;

    static {
        PigStatusReporter.getInstance().setContext(new Counters());
        PhysicalOperator.setPigLogger(Warnings.LOGGER);
        PhysicalOperator.setReporter(Progress.REPORTER);
    }

    private Job() {}

    /** Takes the properties that a request brings, if it brings any. */
    static void configure(Message request) {
        var given = (Map<?, ?>) request.get("properties");
        if (given == null || given.equals(properties)) {
            return;
        }
        properties = new Properties();
        properties.putAll(given);
        taskConfiguration = null;
        UDFContext.getUDFContext().setClientSystemProps(properties);
        PigContext.initializeImportList(properties.getProperty("udf.import.list", ""));
        String zone = properties.getProperty("pig.datetime.default.tz");
        if (zone != null) {
            DateTimeZone.setDefault(DateTimeZone.forID(zone.trim()));
        }
    }

    static Properties properties() {
        return properties;
    }

    static boolean isOn(String key, boolean usually) {
        return Boolean.parseBoolean(properties.getProperty(key, Boolean.toString(usually)).trim());
    }

    /** The class that a request names, with the arguments of its constructor. */
    static FuncSpec spec(Message request) {
        String[] arguments = request.texts("constructor");
        return new FuncSpec(request.text("class"), arguments.length == 0 ? null : arguments);
    }

    static Configuration configuration() {
        return new LazyConfiguration(properties);
    }

    static void frontEnd() {
        UDFContext.getUDFContext().addJobConf(null);
    }

    static void backEnd() {
        if (taskConfiguration == null) {
            // No two workers of a job have the same number.
            String task = Long.toString(ProcessHandle.current().pid());
            var ofTask = (Properties) properties.clone();
            ofTask.put("exectype", "LOCAL");
            ofTask.put("mapreduce.task.id", "task_local_0001_m_" + task);
            ofTask.put("mapreduce.task.attempt.id", "attempt_local_0001_m_" + task + "_0");
            ofTask.put("mapreduce.task.partition", task);
            ofTask.put("mapreduce.task.index", task);
            taskConfiguration = new LazyConfiguration(ofTask);
        }
        backEnd(taskConfiguration);
    }

    @SuppressWarnings("deprecation")
    static void backEnd(Configuration configuration) {
        UDFContext.getUDFContext().addJobConf(configuration);
        PigMapReduce.sJobConfInternal.set(configuration);
        PigMapReduce.sJobConf = configuration;
    }

    /** Reading Hadoop's defaults takes longer than the rest of a start, and few functions look at them. */
    private static final class LazyConfiguration extends Configuration {
        static {
            // This is how Hadoop learns the old names of MapReduce's keys, which Pig and many functions use.
            ConfigUtil.loadResources();
        }

        private Properties pending;

        LazyConfiguration(Properties pending) {
            this.pending = pending;
        }

        @Override
        protected synchronized Properties getProps() {
            Properties given = pending;
            pending = null;
            if (given != null) {
                for (String key : given.stringPropertyNames()) {
                    set(key, given.getProperty(key));
                }
            }
            return super.getProps();
        }
    }

    /** Counters count, so that code which uses them runs. Nothing reads them. */
    private static final class Counters extends TaskContext<Object> {
        private final Map<List<String>, Counter> counters = new HashMap<>();

        @Override
        public Object get() {
            return null;
        }

        @Override
        public Counter getCounter(Enum<?> name) {
            return getCounter(name.getDeclaringClass().getName(), name.name());
        }

        @Override
        public synchronized Counter getCounter(String group, String name) {
            return counters.computeIfAbsent(List.of(group, name), key -> new GenericCounter(name, name));
        }

        @Override
        public boolean incrCounter(Enum<?> name, long delta) {
            return incrCounter(name.getDeclaringClass().getName(), name.name(), delta);
        }

        @Override
        public boolean incrCounter(String group, String name, long delta) {
            getCounter(group, name).increment(delta);
            progress();
            return true;
        }

        @Override
        public void progress() {
            Progress.REPORTER.progress();
        }
    }
}
