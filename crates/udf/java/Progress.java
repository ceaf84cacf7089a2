package pigiron.worker;

import java.io.IOException;
import org.apache.pig.backend.hadoop.executionengine.physicalLayer.PigProgressable;

/** Tells pigiron, while a request is in hand, how far it has got, so that a slow one is not taken for a hang. */
final class Progress extends Thread implements PigProgressable {
    static final Progress REPORTER = new Progress();

    /** The row in hand, or -1. A reader that sees it late does no harm, so it is not volatile. */
    static int row = -1;

    private volatile boolean isReported;
    private long interval;

    private Progress() {
        super("progress");
    }

    static void begin() {
        REPORTER.interval = Long.parseLong(System.getenv().getOrDefault("PIGIRON_PROGRESS_MS", "0"));
        if (REPORTER.interval > 0) {
            REPORTER.setDaemon(true);
            REPORTER.start();
        }
    }

    @Override
    public void run() {
        try {
            while (true) {
                Thread.sleep(interval);
                Message progress = Message.of("progress");
                // A message with no row always counts.
                if (isReported || row >= 0) {
                    Worker.send(isReported ? progress : progress.with("row", row), false);
                }
                isReported = false;
            }
        } catch (InterruptedException | IOException stopped) {
            // pigiron has gone, and the main thread is about to find that out.
        }
    }

    @Override
    public void progress() {
        if (!isReported) {
            isReported = true;
        }
    }

    @Override
    public void progress(String status) {
        progress();
    }
}
