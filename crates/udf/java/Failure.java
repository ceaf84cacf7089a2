package pigiron.worker;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Why a request cannot be answered, in the words that the user sees. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int MOST_FRAMES = 12;
    /** Frames that lie between the worker and a user's code, and say nothing about it. */
    private static final String[] PLUMBING = {
        "jdk.internal.reflect.", "jdk.internal.loader.", "java.lang.reflect.", "java.lang.Class",
        "org.apache.pig.impl.PigContext", "org.apache.pig.newplan.",
    };

    private Integer row;

    Failure(String message) {
        super(message);
    }

    Failure(Throwable thrown) {
        super(thrown instanceof Failure ? thrown.getMessage() : describe(thrown));
    }

    /** Names the row of the request that caused it. */
    Failure at(int row) {
        this.row = row;
        return this;
    }

    static Message reply(Throwable thrown) {
        Failure failure = thrown instanceof Failure ? (Failure) thrown : new Failure(thrown);
        return Message.of("error").with("message", failure.getMessage()).with("row", failure.row);
    }

    /** The exception and its causes, each with the frames that are the user's. */
    private static String describe(Throwable thrown) {
        var lines = new ArrayList<String>();
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        String hint = null;
        for (Throwable cause = thrown; cause != null && seen.add(cause); cause = cause.getCause()) {
            if (cause instanceof InvocationTargetException) {
                continue;
            }
            lines.add((lines.isEmpty() ? "" : "caused by ") + cause);
            addFrames(cause, lines);
            if (cause instanceof ClassNotFoundException) {
                hint = "REGISTER the jar that holds `" + cause.getMessage() + "`";
            } else if (cause instanceof OutOfMemoryError) {
                hint = "PIG_HEAPSIZE sets the size of each Java worker's heap, in megabytes";
            }
        }
        if (hint != null) {
            lines.add(hint);
        }
        return String.join("\n", lines);
    }

    private static void addFrames(Throwable thrown, ArrayList<String> lines) {
        int shown = 0;
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getClassName().startsWith("pigiron.worker.") || shown == MOST_FRAMES) {
                return;
            }
            if (!isPlumbing(frame.getClassName())) {
                lines.add("    at " + frame);
                shown++;
            }
        }
    }

    private static boolean isPlumbing(String className) {
        for (String prefix : PLUMBING) {
            if (className.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
