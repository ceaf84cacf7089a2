package pigiron.worker;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.pig.OverwritableStoreFunc;
import org.apache.pig.ResourceSchema;
import org.apache.pig.StoreFuncInterface;
import org.apache.pig.StoreMetadata;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.relationalOperators.POStore;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.io.FileSpec;
import org.apache.pig.impl.plan.OperatorKey;

/** A StoreFunc's steps, in the order of Pig's: the checks, the job's start, its tasks, and its commit or its abort. */
final class Storing {
    /** The key that says whether the location held something before the job. */
    private static final String WAS_TAKEN = "pigiron.location.taken";

    /** The task that this worker is writing. */
    private static Storing current;

    private final Plan plan;
    private final StoreFuncInterface storer;
    private OutputFormat<?, ?> format;
    private TaskAttemptContext context;
    private OutputCommitter committer;
    private RecordWriter<?, ?> writer;

    private Storing(Plan plan, Message request) throws IOException {
        this.plan = plan;
        storer = Plan.instance(request, StoreFuncInterface.class, "it is not a StoreFunc");
        storer.setStoreFuncUDFContextSignature(plan.signature());
    }

    static Message handle(Message request) throws Exception {
        var plan = new Plan(request);
        return plan.run(() -> {
            boolean isPlanned = request.get("plan") != null;
            int task = request.get("task") == null ? 0 : (int) request.number("task");
            TaskAttemptID attempt = isPlanned ? plan.becomeTask(!request.flag("reduced"), task) : null;
            var storing = new Storing(plan, request);
            return isPlanned ? storing.followPlan(request, attempt) : storing.makePlan(request);
        });
    }

    private Message makePlan(Message request) throws Exception {
        if (request.text("op").equals("store.describe")) {
            return Message.ok();
        }
        plan.setLocation(storer.relToAbsPathForStoreLocation(request.text("location"), plan.folder(request)));
        if (request.get("schema") != null) {
            storer.checkSchema(schema(request));
        }
        storer.setStoreLocation(plan.location(), plan.job);
        boolean overwrites =
                storer instanceof OverwritableStoreFunc && ((OverwritableStoreFunc) storer).shouldOverwrite();
        try {
            storer.getOutputFormat().checkOutputSpecs(plan.job);
        } catch (org.apache.hadoop.mapred.FileAlreadyExistsException
                | org.apache.hadoop.fs.FileAlreadyExistsException taken) {
            if (!overwrites) {
                throw new Failure(taken.getMessage());
            }
        }
        return request.text("op").equals("store.check") ? Message.ok() : begin(request, overwrites);
    }

    private Message begin(Message request, boolean overwrites) throws Exception {
        if (overwrites) {
            var store = new POStore(new OperatorKey());
            store.setSFile(new FileSpec(plan.location(), Job.spec(request)));
            ((OverwritableStoreFunc) storer).cleanupOutput(store, plan.job);
        }
        plan.configuration().setBoolean(WAS_TAKEN, exists());
        Message reply = Message.ok().with("plan", plan.settings());
        prepare(plan.becomeTask(true, 0));
        committer.setupJob(context);
        boolean writesFiles = format instanceof FileOutputFormat || committer instanceof FileOutputCommitter;
        return reply.with("writes_files", writesFiles);
    }

    private Message followPlan(Message request, TaskAttemptID attempt) throws Exception {
        prepare(attempt);
        switch (request.text("op")) {
            case "store.open":
                current = this;
                committer.setupTask(context);
                writer = format.getRecordWriter(context);
                storer.prepareToWrite(writer);
                break;
            case "store.commit":
                committer.commitJob(context);
                if (storer instanceof StoreMetadata && request.get("schema") != null) {
                    ((StoreMetadata) storer).storeSchema(schema(request), plan.location(), plan.job);
                }
                storer.cleanupOnSuccess(plan.location(), plan.job);
                break;
            default:
                abort();
        }
        return Message.ok();
    }

    private void prepare(TaskAttemptID attempt) throws IOException, InterruptedException {
        storer.setStoreLocation(plan.location(), plan.job);
        context = plan.taskContext(attempt);
        format = storer.getOutputFormat();
        committer = format.getOutputCommitter(context);
    }

    /** Pig's usual cleaning up deletes the location, with whatever it held before a class that appends added to it. */
    private void abort() throws Exception {
        try {
            committer.abortJob(context, JobStatus.State.FAILED);
        } finally {
            if (!plan.configuration().getBoolean(WAS_TAKEN, false) || !cleansUpAsPigDoes()) {
                storer.cleanupOnFailure(plan.location(), plan.job);
            }
        }
    }

    private boolean cleansUpAsPigDoes() throws NoSuchMethodException {
        var method =
                storer.getClass().getMethod("cleanupOnFailure", String.class, org.apache.hadoop.mapreduce.Job.class);
        return method.getDeclaringClass().getName().startsWith("org.apache.pig.");
    }

    /** A location that is not a path counts as taken, as nothing of the job's can be deleted there. */
    private boolean exists() {
        try {
            var path = new Path(plan.location());
            FileSystem files = path.getFileSystem(plan.configuration());
            return files.exists(path);
        } catch (IOException | RuntimeException notAPath) {
            return true;
        }
    }

    /** A task that could not even start has nothing to abandon. */
    static Message continueTask(Message request) throws Exception {
        return current == null ? Message.ok() : current.plan.run(() -> current.step(request));
    }

    private Message step(Message request) throws Exception {
        switch (request.text("op")) {
            case "store.write":
                return Functions.forEachRow(request.rows, 0, row -> {
                    storer.putNext((Tuple) request.columns[0][row]);
                    return null;
                });
            case "store.close":
                writer.close(context);
                if (committer.needsTaskCommit(context)) {
                    committer.commitTask(context);
                }
                break;
            default:
                committer.abortTask(context);
        }
        current = null;
        return Message.ok();
    }

    private static ResourceSchema schema(Message request) throws IOException {
        return new ResourceSchema(Schemas.toSchema(request.items("schema")));
    }
}
