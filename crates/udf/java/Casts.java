package pigiron.worker;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.pig.LoadCaster;
import org.apache.pig.PigWarning;
import org.apache.pig.ResourceSchema.ResourceFieldSchema;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.BagFactory;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;

/** Converts a loader's bytes to their declared types with its own LoadCaster. Pig's usual one is left to pigiron. */
final class Casts {
    private static final FieldSchema UNTYPED = new FieldSchema(null, DataType.BYTEARRAY);

    private final LoadCaster caster;
    private final FieldSchema[] fields;
    private boolean hasLeftBytes;

    Casts(LoadCaster caster, List<Object> fields) throws IOException {
        this.caster = caster == null || caster.getClass() == Utf8StorageConverter.class ? null : caster;
        this.fields = Schemas.toSchema(fields).getFields().toArray(new FieldSchema[0]);
    }

    Object apply(int column, Object value) throws IOException {
        return caster == null ? value : within(value, fields[column]);
    }

    /** What the user needs to know if any bytes have gone on without a type, or else null. */
    String advice() {
        return !hasLeftBytes ? null : "this loader has a LoadCaster of its own, which pigiron uses only for the types "
                + "in AS; a later cast of one of its bytearrays reads the bytes as text";
    }

    private Object within(Object value, FieldSchema field) throws IOException {
        if (value instanceof DataByteArray) {
            return converted((DataByteArray) value, field);
        } else if (value instanceof Tuple) {
            Tuple tuple = Message.TUPLES.newTuple();
            for (Object item : ((Tuple) value).getAll()) {
                tuple.append(within(item, inner(field, tuple.size())));
            }
            return tuple;
        } else if (value instanceof DataBag) {
            DataBag bag = BagFactory.getInstance().newDefaultBag();
            for (Tuple tuple : (DataBag) value) {
                bag.add((Tuple) within(tuple, inner(field, 0)));
            }
            return bag;
        } else if (value instanceof Map) {
            var map = new HashMap<Object, Object>();
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                map.put(entry.getKey(), within(entry.getValue(), inner(field, 0)));
            }
            return map;
        }
        return value;
    }

    private static FieldSchema inner(FieldSchema field, int position) throws IOException {
        return field.schema != null && position < field.schema.size() ? field.schema.getField(position) : UNTYPED;
    }

    /** As in Pig, bytes that the caster refuses are null. */
    private Object converted(DataByteArray value, FieldSchema field) {
        byte[] bytes = value.get();
        try {
            switch (field.type) {
                case DataType.BOOLEAN: return caster.bytesToBoolean(bytes);
                case DataType.INTEGER: return caster.bytesToInteger(bytes);
                case DataType.LONG: return caster.bytesToLong(bytes);
                case DataType.FLOAT: return caster.bytesToFloat(bytes);
                case DataType.DOUBLE: return caster.bytesToDouble(bytes);
                case DataType.DATETIME: return caster.bytesToDateTime(bytes);
                case DataType.CHARARRAY: return caster.bytesToCharArray(bytes);
                case DataType.BIGINTEGER: return caster.bytesToBigInteger(bytes);
                case DataType.BIGDECIMAL: return caster.bytesToBigDecimal(bytes);
                case DataType.MAP: return caster.bytesToMap(bytes, new ResourceFieldSchema(field));
                case DataType.TUPLE: return caster.bytesToTuple(bytes, new ResourceFieldSchema(field));
                case DataType.BAG: return caster.bytesToBag(bytes, new ResourceFieldSchema(field));
                default:
                    hasLeftBytes = true;
                    return value;
            }
        } catch (IOException refusal) {
            Warnings.LOGGER.warn(caster, refusal.getMessage(), PigWarning.FIELD_DISCARDED_TYPE_CONVERSION_FAILED);
            return null;
        }
    }
}
