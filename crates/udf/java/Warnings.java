package pigiron.worker;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.log4j.AppenderSkeleton;
import org.apache.log4j.Logger;
import org.apache.log4j.spi.LoggingEvent;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigHadoopLogger;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigLogger;

/** Counts the warnings of users' classes until the next reply. As in Pig, those of one class and kind are one. */
final class Warnings implements PigLogger {
    static final Warnings LOGGER = new Warnings();

    private final Map<List<Object>, Tally> tallies = new LinkedHashMap<>();

    private static final class Tally {
        /** That of the very first warning, so that pigiron can add up those of many replies. */
        String message;
        long count;
        int row;
    }

    /** LoadFunc.warn only writes to a log, as `class(KIND): message`. While one of these is open, that is counted. */
    static final class Logged extends AppenderSkeleton implements AutoCloseable {
        private static final Logger LOG = Logger.getLogger(PigHadoopLogger.class);

        Logged() {
            LOG.setAdditivity(false);
            LOG.addAppender(this);
        }

        @Override
        protected void append(LoggingEvent event) {
            String[] parts = event.getRenderedMessage().split(": ", 2);
            LOGGER.count(List.of(parts[0]), parts[parts.length - 1], null);
        }

        @Override
        public boolean requiresLayout() {
            return false;
        }

        @Override
        public void close() {
            LOG.removeAppender(this);
            LOG.setAdditivity(true);
        }
    }

    private Warnings() {}

    @Override
    public void warn(Object source, String message, Enum<?> kind) {
        count(List.of(source == null ? "" : source.getClass(), kind == null ? "" : kind), message, kind);
    }

    private synchronized void count(List<Object> key, String message, Enum<?> kind) {
        Tally tally = tallies.get(key);
        if (tally == null) {
            tally = new Tally();
            tally.message = kind == null ? message : message + " (" + kind + ")";
            tallies.put(key, tally);
        }
        if (tally.count++ == 0) {
            tally.row = Progress.row;
        }
    }

    static List<Object> take() {
        var warnings = new ArrayList<Object>();
        synchronized (LOGGER) {
            for (Tally tally : LOGGER.tallies.values()) {
                if (tally.count > 0) {
                    Message warning = new Message(new LinkedHashMap<>()).with("message", String.valueOf(tally.message));
                    warning.with("count", tally.count).with("row", tally.row < 0 ? null : tally.row);
                    warnings.add(warning.header);
                    tally.count = 0;
                }
            }
        }
        return warnings;
    }
}
