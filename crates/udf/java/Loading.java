package pigiron.worker;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.InvalidInputException;
import org.apache.hadoop.mapreduce.task.JobContextImpl;
import org.apache.pig.LoadFunc;
import org.apache.pig.LoadMetadata;
import org.apache.pig.LoadPushDown;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.data.DataType;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import org.apache.pig.impl.util.ObjectSerializer;
import org.apache.pig.impl.util.Utils;

/** A LoadFunc as Pig's front end sees it: its schema, its splits, and the fields that it agrees to leave out. */
final class Loading {
    /** The key of the positions that the class's tuples hold, if it has agreed to a projection. */
    static final String PROJECTION = "pigiron.projection";

    private final Plan plan;
    private final LoadFunc loader;
    private final Schema declared;
    private Schema own;

    private Loading(Plan plan, Message request) throws IOException {
        this.plan = plan;
        loader = instance(request);
        declared = request.get("declared") == null ? null : Schemas.toSchema(request.items("declared"));
        plan.setLocation(loader.relativeToAbsolutePath(request.text("location"), plan.folder(request)));
        if (declared != null) {
            plan.configuration().set(Utils.getScriptSchemaKey(plan.signature()), ObjectSerializer.serialize(declared));
        }
        sign(loader, plan);
        if (loader instanceof LoadMetadata) {
            var copy = org.apache.hadoop.mapreduce.Job.getInstance(plan.configuration());
            own = Schema.getPigSchema(((LoadMetadata) loader).getSchema(plan.location(), copy));
        }
    }

    static LoadFunc instance(Message request) throws IOException {
        return Plan.instance(request, LoadFunc.class, "it is not a LoadFunc");
    }

    static void sign(LoadFunc loader, Plan plan) {
        loader.setUDFContextSignature(plan.signature());
        plan.configuration().set("pig.loader.signature", plan.signature());
    }

    static Message handle(Message request) throws Exception {
        var plan = new Plan(request);
        try {
            return plan.run(() -> new Loading(plan, request).answer(request));
        } catch (InvalidInputException missing) {
            throw new Failure(missing.getMessage());
        }
    }

    private Message answer(Message request) throws Exception {
        switch (request.text("op")) {
            case "load.describe": return Message.ok().with("schema", own == null ? null : Schemas.fromSchema(own));
            case "load.split": return Message.ok().with("splits", splits());
            default:
                if (request.get("pushed") != null && loader instanceof LoadPushDown) {
                    push(request.items("pushed"));
                }
                loader.setLocation(plan.location(), plan.job);
                return Message.ok().with("plan", plan.settings());
        }
    }

    private List<Object> splits() throws IOException, InterruptedException {
        loader.setLocation(plan.location(), plan.job);
        // Pig calls this with the job's configuration in the UDFContext.
        Job.backEnd(plan.configuration());
        InputFormat<?, ?> format = loader.getInputFormat();
        var splits = new ArrayList<Object>();
        for (InputSplit split : format.getSplits(new JobContextImpl(plan.configuration(), plan.id()))) {
            splits.add(describe(split, splits.size()));
        }
        return splits;
    }

    private Map<String, Object> describe(InputSplit split, int index) throws IOException, InterruptedException {
        var wrapped = new PigSplit(new InputSplit[] {split}, 0, new ArrayList<>(), index);
        wrapped.setConf(plan.configuration());
        var described = new HashMap<String, Object>();
        described.put("split", WritableUtils.toByteArray(wrapped));
        described.put("size", split.getLength());
        if (split instanceof FileSplit) {
            Path path = ((FileSplit) split).getPath();
            described.put("file", "file".equals(path.toUri().getScheme()) ? path.toUri().getPath() : path.toString());
            described.put("start", ((FileSplit) split).getStart());
        }
        return described;
    }

    /** A position past the class's own schema is a partition folder's, and no class expects to be asked for nothing. */
    private void push(List<Object> positions) throws FrontendException {
        Schema schema = own == null ? declared : own;
        var pushed = new ArrayList<Integer>();
        positions.stream().map(at -> ((Long) at).intValue()).filter(at -> at < schema.size()).forEach(pushed::add);
        if (pushed.isEmpty()) {
            pushed.add(0);
        }
        var required = new LoadPushDown.RequiredFieldList();
        for (int position : pushed) {
            FieldSchema field = schema.getField(position);
            byte type = own == null ? DataType.BYTEARRAY : field.type;
            required.add(new LoadPushDown.RequiredField(field.alias, position, null, type));
        }
        try {
            LoadPushDown.RequiredFieldResponse response = ((LoadPushDown) loader).pushProjection(required);
            if (response != null && response.getRequiredFieldResponse()) {
                String[] texts = pushed.stream().map(String::valueOf).toArray(String[]::new);
                plan.configuration().setStrings(PROJECTION, texts);
            }
        } catch (FrontendException refusal) {
            // As in Pig, the class then gives whole rows.
        }
    }
}
