package pigiron.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.util.List;
import java.util.Map;
import org.apache.pig.data.BagFactory;

/**
 * Does what a worker does at the start of a typical job. The JVM archives the classes that this loads, and later
 * workers map that archive in place of reading and verifying the jars.
 */
public final class Rehearsal {
    private static final String PYTHON = "import re, math, datetime, json, string\n"
            + "@outputSchema('t:(a:chararray, b:{(n:int)})')\n"
            + "def f(s):\n"
            + "    return ('%s' % re.sub('a', 'b', s), [(len(word),) for word in s.split()])\n";

    private Rehearsal() {}

    public static void main(String[] arguments) throws Exception {
        Progress.begin();
        call(Message.of("bind").with("class", "org.apache.pig.builtin.UPPER"));
        Job.configuration().get("fs.defaultFS");
        BagFactory.getInstance().newDefaultBag().add(Message.TUPLES.newTuple());
        if (List.of(arguments).contains("jython")) {
            Message script = Message.of("bind").with("language", "jython").with("path", "rehearsal.py");
            call(script.with("source", PYTHON.getBytes(UTF_8)).with("function", "f"));
        }
    }

    private static void call(Message bind) throws Exception {
        bind.with("id", 0L).with("properties", Map.of("a", "b"));
        ask(bind.with("arguments", List.of(Map.of("type", "chararray"))));
        ask(Message.of("call").with("id", 0L).withColumns(1, new Object[] {"a pig"}));
        ask(Message.of("finish"));
    }

    private static void ask(Message request) throws Exception {
        var encoder = new Encoder();
        var bytes = new ByteArrayOutputStream();
        encoder.encode(request);
        encoder.writeTo(bytes);
        var decoder = new Decoder(new DataInputStream(new ByteArrayInputStream(bytes.toByteArray())));
        decoder.hasNext();
        encoder.encode(Worker.handle(decoder.next()).with("warnings", Warnings.take()));
    }
}
