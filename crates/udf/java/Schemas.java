package pigiron.worker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;

/** Fields as they are on the wire to Pig's schemas, and back. */
final class Schemas {
    private static final byte[] TYPES = {
        DataType.BOOLEAN, DataType.INTEGER, DataType.LONG, DataType.FLOAT, DataType.DOUBLE, DataType.DATETIME,
        DataType.CHARARRAY, DataType.BIGINTEGER, DataType.BIGDECIMAL, DataType.MAP, DataType.TUPLE, DataType.BAG,
    };

    private Schemas() {}

    static Schema toSchema(List<Object> fields) throws FrontendException {
        var schema = new Schema();
        for (Object field : fields) {
            schema.add(toField(field));
        }
        return schema;
    }

    static FieldSchema toField(Object described) throws FrontendException {
        var field = (Map<?, ?>) described;
        byte type = DataType.BYTEARRAY;
        for (byte candidate : TYPES) {
            type = DataType.findTypeName(candidate).equals(field.get("type")) ? candidate : type;
        }
        Schema inner = field.get("fields") == null ? null : toSchema(((Tuple) field.get("fields")).getAll());
        // `map[]` has no inner schema.
        boolean isUntypedMap = type == DataType.MAP && inner != null && inner.getField(0).type == DataType.BYTEARRAY;
        return new FieldSchema((String) field.get("name"), isUntypedMap ? null : inner, type);
    }

    static List<Object> fromSchema(Schema schema) {
        var fields = new ArrayList<Object>();
        for (FieldSchema field : schema.getFields()) {
            fields.add(fromField(field));
        }
        return fields;
    }

    static Map<String, Object> fromField(FieldSchema field) {
        var described = new HashMap<String, Object>();
        described.put("name", field == null ? null : field.alias);
        described.put("type", "bytearray");
        for (byte type : TYPES) {
            if (field != null && field.type == type) {
                described.put("type", DataType.findTypeName(type));
            }
        }
        if (field != null && DataType.isComplex(field.type) && field.schema != null && field.schema.size() > 0) {
            described.put("fields", fromSchema(field.schema));
        }
        return described;
    }
}
