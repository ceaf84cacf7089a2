package pigiron.worker;

import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Answers pigiron's requests, one at a time, on the socket that is its standard input. */
public final class Worker {
    private static final OutputStream REPLIES = new FileOutputStream(FileDescriptor.in);
    private static final Encoder ENCODER = new Encoder();
    private static boolean isBusy;

    private Worker() {}

    public static void main(String[] arguments) throws IOException {
        var requests = new Decoder(new DataInputStream(new FileInputStream(FileDescriptor.in)));
        System.setIn(InputStream.nullInputStream());
        Progress.begin();
        while (requests.hasNext()) {
            setBusy();
            Message reply = answer(requests);
            System.out.flush();
            send(reply, true);
        }
        // Threads that a user's class has started must not keep the process.
        System.exit(0);
    }

    static Message handle(Message request) throws Exception {
        Job.configure(request);
        switch (request.text("op")) {
            case "describe": return Scripts.describe(request);
            case "bind": return Functions.bind(request);
            case "call": return Functions.call(request);
            case "combine": return Aggregates.combine(request);
            case "conclude": return Aggregates.conclude(request);
            case "accumulate": return Aggregates.accumulate(request);
            case "finish": return Functions.finish();
            case "load.describe": case "load.split": case "load.plan": return Loading.handle(request);
            case "load.open": return Reading.open(request);
            case "load.read": return Reading.read();
            case "load.close": return Reading.close();
            case "store.describe": case "store.check": case "store.begin": case "store.open": case "store.commit":
            case "store.abort": return Storing.handle(request);
            case "store.write": case "store.close": case "store.abandon": return Storing.continueTask(request);
            case "stream.open": return Streaming.open(request);
            case "stream.serialize": return Streaming.serialize(request);
            case "stream.deserialize": return Streaming.deserialize(request);
            default: throw new Failure("the Java worker has no operation `" + request.text("op") + "`");
        }
    }

    private static Message answer(Decoder requests) {
        try {
            return handle(requests.next()).with("warnings", Warnings.take());
        } catch (Throwable thrown) {
            return Failure.reply(thrown);
        }
    }

    private static synchronized void setBusy() {
        Progress.row = -1;
        isBusy = true;
    }

    /** Sends nothing once the request in hand has had its last message. */
    static synchronized void send(Message message, boolean isLast) throws IOException {
        if (!isBusy) {
            return;
        }
        isBusy = !isLast;
        try {
            ENCODER.encode(message);
        } catch (RuntimeException | VirtualMachineError thrown) {
            ENCODER.encode(Failure.reply(thrown));
        }
        ENCODER.writeTo(REPLIES);
    }
}
