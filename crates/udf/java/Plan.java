package pigiron.worker;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.pig.impl.PigContext;
import org.apache.pig.impl.util.UDFContext;

/**
 * What the front end of one LOAD or STORE leaves for its tasks, which may run in other workers: the job's
 * configuration, with the UDFContext and the location in it.
 */
final class Plan {
    private static final String LOCATION = "pigiron.location";
    private static final String ID = "pigiron.job";

    /** Reading Hadoop's defaults takes far longer than copying them. */
    private static Configuration defaults;
    private static Properties defaultsOf;

    final org.apache.hadoop.mapreduce.Job job;
    /** Its own, so that two uses of a class do not see each other's. */
    private final UDFContext context = UDFContext.getUDFContext().clone();

    /** The plan that a request brings, or else a new one. */
    Plan(Message request) throws Exception {
        var configuration = new Configuration(defaults());
        var settings = (Map<?, ?>) request.get("plan");
        context.addJobConf(null);
        context.reset();
        if (settings == null) {
            configuration.set(ID, "pigiron" + UUID.randomUUID().toString().replace("-", ""));
        } else {
            settings.forEach((key, value) -> configuration.set((String) key, (String) value));
            context.addJobConf(configuration);
            context.deserialize();
        }
        job = org.apache.hadoop.mapreduce.Job.getInstance(configuration);
    }

    private static Configuration defaults() {
        if (defaultsOf != Job.properties()) {
            defaults = new JobConf(Job.configuration());
            defaultsOf = Job.properties();
            defaults.setIfUnset("fs.file.impl", LocalFiles.class.getName());
            // The later algorithm shows each task's files before the others have succeeded.
            String algorithm = "mapreduce.fileoutputcommitter.algorithm.version";
            defaults.set(algorithm, defaultsOf.getProperty(algorithm, "1"));
        }
        return defaults;
    }

    Configuration configuration() {
        return job.getConfiguration();
    }

    /** What a task gives to {@link #Plan} to have this plan again. */
    Map<String, String> settings() throws IOException {
        context.serialize(configuration());
        var settings = new HashMap<String, String>();
        for (Map.Entry<String, String> entry : configuration()) {
            if (!entry.getValue().equals(defaults().getRaw(entry.getKey()))) {
                settings.put(entry.getKey(), entry.getValue());
            }
        }
        return settings;
    }

    /** Runs the user's code with this plan's UDFContext. */
    <T> T run(Callable<T> action) throws Exception {
        UDFContext outer = UDFContext.getUDFContext();
        UDFContext.setUdfContext(context);
        try {
            return action.call();
        } finally {
            UDFContext.setUdfContext(outer);
        }
    }

    /** An instance of the class that a request names, which must be a `kind`. */
    static <T> T instance(Message request, Class<T> kind, String refusal) throws IOException {
        if (!kind.isAssignableFrom(PigContext.resolveClassName(request.text("class")))) {
            throw new Failure(refusal);
        }
        return kind.cast(PigContext.instantiateFuncFromSpec(Job.spec(request)));
    }

    /** The script's working folder. As in Pig, a path with no scheme is on its file system. */
    Path folder(Message request) {
        var folder = new Path(request.text("folder"));
        if (folder.toUri().getScheme() == null) {
            folder = new Path("file", null, request.text("folder"));
        }
        configuration().set("fs.defaultFS", folder.toUri().resolve("/").toString());
        return folder;
    }

    String location() {
        return configuration().getRaw(LOCATION);
    }

    void setLocation(String location) {
        if (location != null) {
            configuration().set(LOCATION, location);
        }
    }

    String signature() {
        return configuration().get(ID);
    }

    JobID id() {
        return new JobID(signature(), 1);
    }

    /** From now on the configuration and the UDFContext are those of this task. */
    TaskAttemptID becomeTask(boolean isMap, int number) {
        var attempt = new TaskAttemptID(new TaskID(id(), isMap ? TaskType.MAP : TaskType.REDUCE, number), 0);
        Configuration configuration = configuration();
        configuration.set("mapreduce.job.id", id().toString());
        configuration.set("mapreduce.task.id", attempt.getTaskID().toString());
        configuration.set("mapreduce.task.attempt.id", attempt.toString());
        configuration.setBoolean("mapreduce.task.ismap", isMap);
        configuration.setInt("mapreduce.task.partition", number);
        configuration.setInt("mapreduce.task.index", number);
        Job.backEnd(configuration);
        return attempt;
    }

    /** It has a copy of the configuration, so it comes after the class has been told its location. */
    TaskAttemptContext taskContext(TaskAttemptID attempt) {
        return new TaskAttemptContextImpl(configuration(), attempt) {
            @Override
            public void progress() {
                Progress.REPORTER.progress();
            }
        };
    }
}
