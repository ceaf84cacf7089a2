package pigiron.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DefaultDataBag;
import org.apache.pig.data.Tuple;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;

/** Reads messages from a stream, as Pig's objects. */
final class Decoder {
    private final DataInputStream input;
    private ByteBuffer buffer = ByteBuffer.allocate(0);

    Decoder(DataInputStream input) {
        this.input = input;
    }

    /** Waits for the bytes of the next message. */
    boolean hasNext() throws IOException {
        byte[] start = input.readNBytes(8);
        if (start.length < 8) {
            return false;
        }
        int size = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).getInt(4);
        if (buffer.capacity() < size) {
            buffer = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        }
        input.readFully(buffer.array(), 0, size);
        buffer.clear().limit(size);
        return true;
    }

    @SuppressWarnings("unchecked")
    Message next() {
        var message = new Message((Map<String, Object>) value());
        int rows = buffer.getInt();
        return message.withColumns(rows, columns(rows));
    }

    private Object[][] columns(int rows) {
        var columns = new Object[buffer.getInt()][];
        for (int column = 0; column < columns.length; column++) {
            columns[column] = column(rows);
        }
        return columns;
    }

    private Object[] column(int rows) {
        byte kind = buffer.get();
        int[] nulls = ints(buffer.getInt());
        var values = new Object[rows];
        switch (kind) {
            case Kind.CONSTANT:
                Arrays.fill(values, column(1)[0]);
                break;
            case Kind.BYTEARRAY:
            case Kind.CHARARRAY:
                strings(kind, values);
                break;
            case Kind.TUPLE:
                Object[][] fields = columns(rows);
                for (int row = 0; row < rows; row++) {
                    values[row] = Message.tuple(fields, fields.length, row);
                }
                break;
            case Kind.MAP:
            case Kind.BAG:
            case Kind.OPEN_TUPLE:
                lists(kind, values);
                break;
            default:
                for (int row = 0; row < rows; row++) {
                    values[row] = kind == Kind.NONE ? value() : number(kind);
                }
        }
        for (int row : nulls) {
            values[row] = null;
        }
        return values;
    }

    private void strings(byte kind, Object[] values) {
        int size = buffer.getInt();
        int start = buffer.position();
        // What follows the bytes says that there are lengths, which pigiron always sends.
        buffer.position(start + size + 1);
        int[] lengths = ints(values.length);
        for (int row = 0; row < values.length; row++) {
            values[row] = string(kind, start, lengths[row]);
            start += lengths[row] + 1;
        }
    }

    private Object string(byte kind, int start, int length) {
        return kind == Kind.CHARARRAY
                ? new String(buffer.array(), start, length, UTF_8)
                : new DataByteArray(buffer.array(), start, start + length);
    }

    private void lists(byte kind, Object[] values) {
        int[] counts = ints(values.length);
        int total = 0;
        for (int count : counts) {
            total += count;
        }
        Object[] keys = kind == Kind.MAP ? column(total) : null;
        Object[] items = column(total);
        for (int row = 0, start = 0; row < values.length; start += counts[row++]) {
            if (keys == null) {
                values[row] = list(kind, Arrays.copyOfRange(items, start, start + counts[row]));
                continue;
            }
            var map = new HashMap<Object, Object>();
            for (int item = start; item < start + counts[row]; item++) {
                map.put(keys[item], items[item]);
            }
            values[row] = map;
        }
    }

    @SuppressWarnings("unchecked")
    private static Object list(byte kind, Object[] items) {
        List<?> list = new ArrayList<>(Arrays.asList(items));
        return kind == Kind.BAG ? new DefaultDataBag((List<Tuple>) list) : Message.TUPLES.newTupleNoCopy(list);
    }

    private int[] ints(int count) {
        var ints = new int[count];
        buffer.asIntBuffer().get(ints);
        buffer.position(buffer.position() + 4 * count);
        return ints;
    }

    private Object value() {
        byte kind = buffer.get();
        switch (kind) {
            case Kind.NONE: return null;
            case Kind.DATETIME: return datetime();
            case Kind.BYTEARRAY:
            case Kind.CHARARRAY: return string(kind);
            case Kind.BIGINTEGER: return new BigInteger(text());
            case Kind.BIGDECIMAL: return new BigDecimal(text());
            case Kind.MAP:
                var map = new HashMap<String, Object>();
                for (int left = buffer.getInt(); left > 0; left--) {
                    map.put(text(), value());
                }
                return map;
            case Kind.TUPLE:
            case Kind.BAG:
                var items = new Object[buffer.getInt()];
                for (int item = 0; item < items.length; item++) {
                    items[item] = value();
                }
                return list(kind, items);
            default: return number(kind);
        }
    }

    private Object number(byte kind) {
        switch (kind) {
            case Kind.BOOLEAN: return buffer.get() != 0;
            case Kind.INT: return buffer.getInt();
            case Kind.LONG: return buffer.getLong();
            case Kind.FLOAT: return buffer.getFloat();
            case Kind.DOUBLE: return buffer.getDouble();
            default: throw new Failure("the Java worker cannot read data of kind " + kind);
        }
    }

    private DateTime datetime() {
        long millis = buffer.getLong();
        int offset = buffer.getInt();
        String region = text();
        // The two sides can have different versions of the time zone database.
        boolean isKnown = !region.isEmpty() && DateTimeZone.getAvailableIDs().contains(region);
        return new DateTime(millis, isKnown ? DateTimeZone.forID(region) : DateTimeZone.forOffsetMillis(offset));
    }

    private String text() {
        return (String) string(Kind.CHARARRAY);
    }

    private Object string(byte kind) {
        int length = buffer.getInt();
        buffer.position(buffer.position() + length);
        return string(kind, buffer.position() - length, length);
    }
}
