package streaming;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import org.apache.pig.LoadCaster;
import org.apache.pig.PigStreamingBase;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;
import org.apache.pig.data.WritableByteArray;

/** Writes each row backwards. Reads each line as its number and its text, and refuses one that says `bad`. */
public class Backwards extends PigStreamingBase {
    private final String separator;
    private int lines;

    public Backwards(String separator) {
        this.separator = separator;
    }

    @Override
    public WritableByteArray serializeToBytes(Tuple row) throws IOException {
        var bytes = new WritableByteArray();
        bytes.write((new StringBuilder(row.toDelimitedString(separator)).reverse() + "\n").getBytes(UTF_8));
        return bytes;
    }

    @Override
    public Tuple deserialize(byte[] bytes, int offset, int length) throws IOException {
        var line = new String(bytes, offset, length, UTF_8);
        if (line.equals("bad")) {
            throw new IOException("a bad line");
        }
        return TupleFactory.getInstance().newTuple(List.of(++lines, line));
    }

    @Override
    public LoadCaster getLoadCaster() {
        return new Utf8StorageConverter();
    }
}
