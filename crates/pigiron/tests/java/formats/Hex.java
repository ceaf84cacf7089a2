package formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.apache.pig.LoadCaster;
import org.apache.pig.builtin.PigStorage;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.Tuple;

/** PigStorage, whose ints are hexadecimal, and which cannot store the word `boom`. */
public class Hex extends PigStorage {
    public Hex() {}

    public Hex(String separator, String options) {
        super(separator, options);
    }

    @Override
    public LoadCaster getLoadCaster() {
        return new Utf8StorageConverter() {
            @Override
            public Integer bytesToInteger(byte[] bytes) {
                return Integer.parseInt(new String(bytes, UTF_8), 16);
            }
        };
    }

    @Override
    public void putNext(Tuple row) throws IOException {
        if (String.valueOf(row.get(0)).equals("boom")) {
            throw new IOException("cannot store that");
        }
        super.putNext(row);
    }
}
