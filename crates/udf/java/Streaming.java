package pigiron.worker;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.apache.pig.PigToStream;
import org.apache.pig.StreamToPig;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.PigContext;

/** A user's format for one process of a STREAM: tuples in and bytes out, or lines in and columns out. */
final class Streaming {
    private static Object format;

    private Streaming() {}

    static Message open(Message request) throws Exception {
        Job.backEnd();
        format = PigContext.instantiateFuncFromSpec(Job.spec(request));
        Class<?> role = request.flag("is_input") ? PigToStream.class : StreamToPig.class;
        if (!role.isInstance(format)) {
            throw new Failure("it does not implement " + role.getName());
        }
        return Message.ok();
    }

    static Message serialize(Message request) {
        var bytes = new ByteArrayOutputStream();
        eachRow(request, row -> bytes.write(((PigToStream) format).serialize((Tuple) request.columns[0][row])));
        return Message.ok().with("bytes", bytes.toByteArray());
    }

    /** A null position is the whole tuple. */
    static Message deserialize(Message request) throws IOException {
        List<Object> positions = request.items("positions");
        var casts = new Casts(((StreamToPig) format).getLoadCaster(), request.items("fields"));
        var columns = new Object[positions.size()][request.rows];
        eachRow(request, row -> {
            Tuple tuple = ((StreamToPig) format).deserialize(((DataByteArray) request.columns[0][row]).get());
            if (tuple == null) {
                throw new IOException("deserialize returned null");
            }
            for (int column = 0; column < columns.length; column++) {
                Long position = (Long) positions.get(column);
                Object value = position == null ? tuple : position < tuple.size() ? tuple.get(position.intValue()) : null;
                columns[column][row] = Encoder.frozen(casts.apply(column, value));
            }
        });
        return Message.ok().with("advice", casts.advice()).withColumns(request.rows, columns);
    }

    private interface Step {
        void take(int row) throws IOException;
    }

    private static void eachRow(Message request, Step step) {
        for (int row = 0; row < request.rows; row++) {
            Progress.row = row;
            try {
                step.take(row);
            } catch (IOException | RuntimeException thrown) {
                throw new Failure(thrown).at(row);
            }
        }
    }
}
