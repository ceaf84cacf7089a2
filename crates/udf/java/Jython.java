package pigiron.worker;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.ResourceSchema;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.util.Utils;
import org.apache.pig.parser.ParserException;
import org.apache.pig.scripting.jython.JythonUtils;
import org.python.core.Py;
import org.python.core.PyBaseCode;
import org.python.core.PyException;
import org.python.core.PyFunction;
import org.python.core.PyObject;
import org.python.core.PyStringMap;
import org.python.core.PyUnicode;
import org.python.util.PythonInterpreter;

/**
 * Python 2 functions. Values convert as in Pig, with its own code. Its script engine is not used, because that runs
 * the whole file again for each instance of each function, and reports errors without Python's traceback.
 */
public final class Jython implements Scripts.Language {
    /** Stands in for importing `pig_util` and `site`, which would take as long as the rest of Jython's start. */
    private static final String PRELUDE = "outputSchema, outputSchemaFunction, schemaFunction = map("
            + "lambda key: lambda value: lambda function: setattr(function, key, value) or function, "
            + "['outputSchema', 'outputSchemaFunction', 'schemaFunction'])\n"
            + "exit = quit = __import__('sys').exit\n";

    /** The globals of each file. */
    private static final List<PyStringMap> FILES = new ArrayList<>();

    static {
        var settings = new Properties();
        settings.put("python.import.site", "false");
        settings.put("python.console.encoding", "UTF-8");
        settings.put("python.cachedir.skip", "true");
        PythonInterpreter.initialize(System.getProperties(), settings, new String[] {""});
        Py.getSystemState().path.append(Py.fileSystemEncode(System.getProperty("user.dir")));
        if (System.getenv("JYTHON_HOME") != null) {
            Py.getSystemState().path.append(Py.fileSystemEncode(System.getenv("JYTHON_HOME") + "/Lib"));
        }
    }

    @Override
    public Map<String, FuncSpec> load(String path, byte[] source) throws ParserException {
        var globals = new PyStringMap();
        var interpreter = new PythonInterpreter(globals);
        interpreter.exec(PRELUDE);
        PyObject given = globals.copy();
        interpreter.set("__name__", "__lib__");
        try {
            interpreter.execfile(new ByteArrayInputStream(source), path);
        } catch (PyException raised) {
            throw failure(raised);
        }
        var functions = new TreeMap<String, FuncSpec>();
        for (PyObject key : globals.keys().asIterable()) {
            PyObject value = globals.__finditem__(key);
            boolean isOwn = value != given.__finditem__(key) && !key.toString().startsWith("__");
            if (isOwn && value instanceof PyFunction && value.__findattr__("schemaFunction") == null) {
                String[] where = {Integer.toString(FILES.size()), key.toString()};
                functions.put(key.toString(), new FuncSpec(Call.class.getName(), where));
            }
        }
        FILES.add(globals);
        return functions;
    }

    /** With Python's traceback, and none of Java's. */
    private static Failure failure(PyException raised) {
        raised.normalize();
        var text = new org.python.modules.cStringIO.StringIO();
        Py.displayException(raised.type, raised.value, raised.traceback, text);
        return new Failure(text.getvalue().toString().strip().replaceAll("(?m)^\tat .*\\R?", ""));
    }

    /** A Python function as one of Pig's. */
    public static final class Call extends EvalFunc<Object> {
        private final PyStringMap globals;
        private final PyFunction function;
        private final boolean takesArguments;

        public Call(String file, String name) {
            globals = FILES.get(Integer.parseInt(file));
            function = (PyFunction) globals.__finditem__(name.intern());
            var code = (PyBaseCode) function.__code__;
            takesArguments = code.co_argcount > 0 || code.varargs;
        }

        @Override
        public Object exec(Tuple input) throws IOException {
            // Pig calls a function that has no parameters with no arguments, whatever the script passes.
            var arguments = new PyObject[takesArguments ? input.size() : 0];
            for (int position = 0; position < arguments.length; position++) {
                arguments[position] = toPython(input.get(position));
            }
            try {
                return toPig(function.__call__(arguments));
            } catch (PyException raised) {
                throw failure(raised);
            }
        }

        /** The commonest types skip Pig's search for a converter. */
        private static PyObject toPython(Object value) {
            if (value instanceof String) return new PyUnicode((String) value);
            if (value instanceof Integer) return Py.newInteger((int) (Integer) value);
            if (value instanceof Double) return Py.newFloat((double) (Double) value);
            return JythonUtils.pigToPython(value);
        }

        private static Object toPig(PyObject value) throws IOException {
            return value.getClass() == PyUnicode.class ? value.toString() : JythonUtils.pythonToPig(value);
        }

        @Override
        public Schema outputSchema(Schema input) {
            PyObject written = function.__findattr__("outputSchema");
            PyObject computed = function.__findattr__("outputSchemaFunction");
            if (written != null && computed != null) {
                throw new Failure("it has both @outputSchema and @outputSchemaFunction");
            }
            if (written == null && computed == null) {
                return new Schema(new Schema.FieldSchema(null, DataType.BYTEARRAY));
            }
            Object schema = written == null ? compute(computed.toString(), input) : written.toString();
            try {
                if (schema instanceof ResourceSchema) {
                    return Schema.getPigSchema((ResourceSchema) schema);
                }
                return schema instanceof Schema ? (Schema) schema : Utils.getSchemaFromString(String.valueOf(schema));
            } catch (FrontendException malformed) {
                throw new Failure("its schema `" + schema + "` is malformed: " + malformed.getMessage());
            }
        }

        private Object compute(String name, Schema input) {
            PyObject computer = globals.__finditem__(name.intern());
            if (computer == null || computer.__findattr__("schemaFunction") == null) {
                throw new Failure("its file has no function `" + name + "` that is marked @schemaFunction");
            }
            try {
                return computer.__call__(Py.java2py(input)).__tojava__(Object.class);
            } catch (PyException raised) {
                throw failure(raised);
            }
        }
    }
}
