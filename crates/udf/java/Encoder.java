package pigiron.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.joda.time.DateTime;

/** Turns messages of Pig's objects into bytes. */
final class Encoder {
    private static final Encoder FREEZER = new Encoder();
    /** The largest array that every JVM can make. */
    private static final int MOST_BYTES = Integer.MAX_VALUE - 16;

    private byte[] bytes = new byte[1 << 12];
    private int size;

    /** A value that is already encoded. */
    private static final class Frozen {
        final byte[] bytes;

        Frozen(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    /** What to put in a column for a user's value. Pig lets a function change an object that it has returned. */
    static Object frozen(Object value) {
        if (value instanceof DataByteArray) {
            return ((DataByteArray) value).get() == null ? null : ((DataByteArray) value).get().clone();
        }
        if (value == null || bulkKind(value) != Kind.NONE) {
            return value;
        }
        FREEZER.size = 0;
        FREEZER.value(value);
        return new Frozen(Arrays.copyOf(FREEZER.bytes, FREEZER.size));
    }

    /** About how many bytes a result of {@link #frozen} takes. */
    static int weight(Object frozen) {
        if (frozen instanceof String) return ((String) frozen).length();
        if (frozen instanceof byte[]) return ((byte[]) frozen).length;
        return frozen instanceof Frozen ? ((Frozen) frozen).bytes.length : Long.BYTES;
    }

    void encode(Message message) {
        size = 0;
        put("PIGW".getBytes(UTF_8));
        int start = beginCount();
        value(message.header);
        putInt(message.rows);
        putInt(message.columns.length);
        for (Object[] column : message.columns) {
            column(column, message.rows);
        }
        setInt(start, size - start - 4);
    }

    void writeTo(OutputStream output) throws IOException {
        output.write(bytes, 0, size);
    }

    private static byte bulkKind(Object value) {
        if (value instanceof String) return Kind.CHARARRAY;
        if (value instanceof Integer) return Kind.INT;
        if (value instanceof Long) return Kind.LONG;
        if (value instanceof Double) return Kind.DOUBLE;
        if (value instanceof Boolean) return Kind.BOOLEAN;
        if (value instanceof Float) return Kind.FLOAT;
        if (value instanceof DataByteArray || value instanceof byte[]) return Kind.BYTEARRAY;
        return Kind.NONE;
    }

    /** The kind that all the values have, if they can go in bulk. */
    private static byte bulkKind(Object[] values, int rows) {
        Object first = null;
        for (int row = 0; row < rows; row++) {
            if (first == null) {
                first = values[row];
            } else if (values[row] != null && values[row].getClass() != first.getClass()) {
                return Kind.NONE;
            }
        }
        return bulkKind(first);
    }

    private void column(Object[] values, int rows) {
        byte kind = bulkKind(values, rows);
        put(kind);
        int start = beginCount();
        if (kind == Kind.NONE) {
            for (int row = 0; row < rows; row++) {
                value(values[row]);
            }
            return;
        }
        for (int row = 0; row < rows; row++) {
            if (values[row] == null) {
                putInt(row);
            }
        }
        setInt(start, (size - start - 4) / 4);
        if (kind == Kind.CHARARRAY || kind == Kind.BYTEARRAY) {
            strings(values, rows);
            return;
        }
        for (int row = 0; row < rows; row++) {
            number(kind, values[row]);
        }
    }

    private void strings(Object[] values, int rows) {
        int start = beginCount();
        var lengths = new int[rows];
        for (int row = 0; row < rows; row++) {
            if (values[row] != null) {
                byte[] string = bytesOf(values[row]);
                lengths[row] = string.length;
                put(string);
            }
            put((byte) 0);
        }
        setInt(start, size - start - 4);
        put((byte) 1);
        for (int length : lengths) {
            putInt(length);
        }
    }

    private static byte[] bytesOf(Object value) {
        if (value instanceof String) {
            return ((String) value).getBytes(UTF_8);
        }
        byte[] bytes = value instanceof byte[] ? (byte[]) value : ((DataByteArray) value).get();
        return bytes == null ? new byte[0] : bytes;
    }

    /** A null takes the room of a zero. */
    private void number(byte kind, Object value) {
        switch (kind) {
            case Kind.BOOLEAN: put((byte) (Boolean.TRUE.equals(value) ? 1 : 0)); break;
            case Kind.INT: putInt(value == null ? 0 : (Integer) value); break;
            case Kind.LONG: putLong(value == null ? 0 : (Long) value); break;
            case Kind.FLOAT: putInt(value == null ? 0 : Float.floatToRawIntBits((Float) value)); break;
            default: putLong(value == null ? 0 : Double.doubleToRawLongBits((Double) value));
        }
    }

    private void value(Object value) {
        byte kind = bulkKind(value);
        if (value == null || kind != Kind.NONE) {
            put(kind);
            if (kind == Kind.CHARARRAY || kind == Kind.BYTEARRAY) {
                string(value);
            } else if (value != null) {
                number(kind, value);
            }
        } else if (value instanceof Frozen) {
            put(((Frozen) value).bytes);
        } else if (value instanceof Tuple) {
            items(Kind.TUPLE, ((Tuple) value).getAll());
        } else if (value instanceof DataBag) {
            items(Kind.BAG, (DataBag) value);
        } else if (value instanceof List) {
            items(Kind.TUPLE, (List<?>) value);
        } else if (value instanceof Map) {
            put(Kind.MAP);
            putInt(((Map<?, ?>) value).size());
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                string(String.valueOf(entry.getKey()));
                value(entry.getValue());
            }
        } else if (value instanceof BigInteger || value instanceof BigDecimal) {
            put(value instanceof BigInteger ? Kind.BIGINTEGER : Kind.BIGDECIMAL);
            string(value.toString());
        } else if (value instanceof DateTime) {
            var time = (DateTime) value;
            put(Kind.DATETIME);
            putLong(time.getMillis());
            putInt(time.getZone().getOffset(time.getMillis()));
            string(time.getZone().isFixed() ? "" : time.getZone().getID());
        } else {
            throw new Failure("a " + value.getClass().getTypeName() + " is not one of Pig's types");
        }
    }

    private void items(byte kind, Iterable<?> items) {
        put(kind);
        int start = beginCount();
        int count = 0;
        for (Object item : items) {
            value(item);
            count++;
        }
        setInt(start, count);
    }

    private void string(Object value) {
        byte[] string = bytesOf(value);
        putInt(string.length);
        put(string);
    }

    /** Leaves room for a count that is known later, and says where. */
    private int beginCount() {
        putInt(0);
        return size - 4;
    }

    private void reserve(int more) {
        if (more > bytes.length - size) {
            if (more > MOST_BYTES - size) {
                throw new Failure("the results of one batch take more than 2 GiB; lower `pigiron.batch.rows`");
            }
            bytes = Arrays.copyOf(bytes, (int) Math.min(2L * (size + more), MOST_BYTES));
        }
    }

    private void put(byte value) {
        reserve(1);
        bytes[size++] = value;
    }

    private void put(byte[] values) {
        reserve(values.length);
        System.arraycopy(values, 0, bytes, size, values.length);
        size += values.length;
    }

    private void putInt(int value) {
        reserve(4);
        setInt(size, value);
        size += 4;
    }

    private void putLong(long value) {
        putInt((int) value);
        putInt((int) (value >> 32));
    }

    private void setInt(int at, int value) {
        bytes[at] = (byte) value;
        bytes[at + 1] = (byte) (value >> 8);
        bytes[at + 2] = (byte) (value >> 16);
        bytes[at + 3] = (byte) (value >> 24);
    }
}
