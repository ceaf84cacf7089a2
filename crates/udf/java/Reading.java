package pigiron.worker;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.pig.LoadFunc;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;

/** One split that a LoadFunc is reading: its tuples in, the columns that a scan wants out. */
final class Reading {
    private static final int WHOLE_ROW = -1;
    private static final int ABSENT = Integer.MAX_VALUE;
    /** A batch of long records ends at about this size, with fewer rows than were asked for. */
    private static final long MOST_BYTES = 16 << 20;

    private static Reading current;

    private final Plan plan;
    private final LoadFunc loader;
    private final RecordReader<?, ?> reader;
    private final int batchRows;
    /** For each column, its place in the class's tuples. */
    private final int[] places;
    private final Casts casts;

    private Reading(Plan plan, Message request) throws Exception {
        this.plan = plan;
        var split = new PigSplit();
        split.setConf(plan.configuration());
        split.readFields(new DataInputStream(new ByteArrayInputStream(((DataByteArray) request.get("split")).get())));
        TaskAttemptID attempt = plan.becomeTask(true, split.getSplitIndex());
        loader = Loading.instance(request);
        Loading.sign(loader, plan);
        loader.setLocation(plan.location(), plan.job);
        batchRows = (int) request.number("batch_rows");
        places = places(request.items("positions"), plan.configuration().getInts(Loading.PROJECTION));
        casts = new Casts(loader.getLoadCaster(), request.items("fields"));
        TaskAttemptContext context = plan.taskContext(attempt);
        reader = loader.getInputFormat().createRecordReader(split.getWrappedSplit(), context);
        reader.initialize(split.getWrappedSplit(), context);
        loader.prepareToRead(reader, split);
    }

    private static int[] places(List<Object> positions, int[] projection) {
        var places = new int[positions.size()];
        for (int column = 0; column < places.length; column++) {
            int position = positions.get(column) == null ? WHOLE_ROW : ((Long) positions.get(column)).intValue();
            int projected = projection.length == 0 ? position : Arrays.binarySearch(projection, position);
            places[column] = projection.length > 0 && projected < 0 ? ABSENT : projected;
        }
        return places;
    }

    static Message open(Message request) throws Exception {
        var plan = new Plan(request);
        current = plan.run(() -> new Reading(plan, request));
        return Message.ok();
    }

    /** The split is closed after its last batch, and after an error. */
    static Message read() throws Exception {
        Message reply;
        try (var heard = new Warnings.Logged()) {
            reply = current.plan.run(current::batch);
        } catch (Throwable thrown) {
            try {
                close();
            } catch (Exception secondary) {
                thrown.addSuppressed(secondary);
            }
            throw thrown;
        }
        if (reply.flag("is_last")) {
            close();
        }
        return reply;
    }

    static Message close() throws Exception {
        Reading closing = current;
        current = null;
        return closing.plan.run(() -> {
            closing.reader.close();
            return Message.ok();
        });
    }

    private Message batch() throws IOException {
        var columns = new Object[places.length][batchRows];
        int rows = 0;
        long bytes = 0;
        boolean isLast = false;
        while (rows < batchRows && bytes < MOST_BYTES) {
            Progress.row = rows;
            Tuple tuple = loader.getNext();
            if (tuple == null) {
                isLast = true;
                break;
            }
            for (int column = 0; column < places.length; column++) {
                int place = places[column];
                Object value = place == WHOLE_ROW ? tuple : place < tuple.size() ? tuple.get(place) : null;
                columns[column][rows] = Encoder.frozen(casts.apply(column, value));
                bytes += Encoder.weight(columns[column][rows]);
            }
            rows++;
        }
        return Message.ok().with("is_last", isLast).with("advice", casts.advice()).withColumns(rows, columns);
    }
}
