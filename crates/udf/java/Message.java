package pigiron.worker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;

/** A request or a reply: a header of named values, and columns of Pig's objects. */
final class Message {
    static final TupleFactory TUPLES = TupleFactory.getInstance();

    final Map<String, Object> header;
    int rows;
    /** By column, then by row. */
    Object[][] columns = {};

    Message(Map<String, Object> header) {
        this.header = header;
    }

    static Message of(String op) {
        return new Message(new HashMap<>()).with("op", op);
    }

    static Message ok() {
        return of("ok");
    }

    Message with(String key, Object value) {
        header.put(key, value);
        return this;
    }

    Message withColumns(int rows, Object[]... columns) {
        this.rows = rows;
        this.columns = columns;
        return this;
    }

    Object get(String key) {
        return header.get(key);
    }

    String text(String key) {
        return (String) get(key);
    }

    long number(String key) {
        return ((Number) get(key)).longValue();
    }

    boolean flag(String key) {
        return Boolean.TRUE.equals(get(key));
    }

    List<Object> items(String key) {
        return get(key) == null ? List.of() : ((Tuple) get(key)).getAll();
    }

    String[] texts(String key) {
        return items(key).toArray(new String[0]);
    }

    Tuple tuple(int row) {
        return tuple(columns, columns.length, row);
    }

    /** One row of the first few columns. */
    static Tuple tuple(Object[][] columns, int width, int row) {
        var fields = new ArrayList<Object>(width);
        for (int column = 0; column < width; column++) {
            fields.add(columns[column][row]);
        }
        return TUPLES.newTupleNoCopy(fields);
    }
}
