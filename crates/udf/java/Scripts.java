package pigiron.worker;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.pig.ExecType;
import org.apache.pig.FuncSpec;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.impl.PigContext;
import org.apache.pig.scripting.ScriptEngine;

/** Runs a registered file once, and gives each of its functions as an EvalFunc. */
final class Scripts {
    private static final Map<List<Object>, Map<String, FuncSpec>> LOADED = new HashMap<>();

    /** Runs a file, and gives its functions by name. */
    interface Language {
        Map<String, FuncSpec> load(String path, byte[] source) throws Exception;
    }

    private Scripts() {}

    static Message describe(Message request) throws Exception {
        Job.frontEnd();
        return Message.ok().with("functions", new ArrayList<>(functions(request).keySet()));
    }

    static FuncSpec spec(Message request) throws Exception {
        return functions(request).get(request.text("function"));
    }

    private static Map<String, FuncSpec> functions(Message request) throws Exception {
        var source = (DataByteArray) request.get("source");
        List<Object> key = Arrays.asList(request.text("language"), request.text("path"), source);
        if (!LOADED.containsKey(key)) {
            LOADED.put(key, language(request.text("language")).load(request.text("path"), source.get()));
        }
        return LOADED.get(key);
    }

    private static Language language(String name) throws Exception {
        if (!name.equals("jython")) {
            return (path, source) -> throughPig(name, onDisk(path, source));
        }
        try {
            // It is compiled only if Pig has Jython.
            return (Language) Class.forName("pigiron.worker.Jython").getDeclaredConstructor().newInstance();
        } catch (ClassNotFoundException missing) {
            throw new Failure("`USING jython` needs the jar of jython-standalone in the `lib` folder of PIG_HOME");
        }
    }

    /** Pig's engines read a local file. */
    private static String onDisk(String path, byte[] source) throws IOException {
        if (new File(path).isFile()) {
            return path;
        }
        Path folder = Files.createTempDirectory("pigiron-script-");
        Path copy = folder.resolve(new File(path).getName());
        folder.toFile().deleteOnExit();
        copy.toFile().deleteOnExit();
        return Files.write(copy, source).toString();
    }

    private static Map<String, FuncSpec> throughPig(String language, String path) throws Exception {
        var functions = new TreeMap<String, FuncSpec>();
        @SuppressWarnings("serial")
        var context = new PigContext(ExecType.LOCAL, (Properties) Job.properties().clone()) {
            @Override
            public void registerFunction(String alias, FuncSpec function) {
                functions.put(alias, function);
            }
        };
        ScriptEngine.getInstance(language).registerFunctions(path, null, context);
        return functions;
    }
}
