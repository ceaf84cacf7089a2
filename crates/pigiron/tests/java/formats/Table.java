package formats;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.db.DBInputFormat.DBInputSplit;
import org.apache.pig.LoadFunc;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;

/** Loads the table that a location such as `table://name` names, from the database that its argument names. */
public class Table extends LoadFunc {
    private final String url;
    private String table;
    private Rows rows;

    public Table(String url) {
        this.url = url;
    }

    @Override public String relativeToAbsolutePath(String location, Path folder) { return location; }
    @Override public void setLocation(String location, Job job) { table = location.substring("table://".length()); }

    @Override @SuppressWarnings("rawtypes")
    public void prepareToRead(RecordReader reader, PigSplit split) {
        rows = (Rows) reader;
    }

    @Override public Tuple getNext() throws IOException { return rows.nextKeyValue() ? rows.row : null; }

    @Override
    public InputFormat<Void, Tuple> getInputFormat() {
        return new InputFormat<>() {
            @Override public List<InputSplit> getSplits(JobContext job) { return List.of(new DBInputSplit(0, 0)); }

            @Override
            public RecordReader<Void, Tuple> createRecordReader(InputSplit split, TaskAttemptContext task) {
                return new Rows();
            }
        };
    }

    private class Rows extends RecordReader<Void, Tuple> {
        private Connection connection;
        private ResultSet results;
        private Tuple row;

        @Override public Void getCurrentKey() { return null; }
        @Override public Tuple getCurrentValue() { return row; }
        @Override public float getProgress() { return 0; }

        @Override
        public void initialize(InputSplit split, TaskAttemptContext task) throws IOException {
            try {
                connection = DriverManager.getConnection(url);
                results = connection.createStatement().executeQuery("SELECT * FROM " + table);
            } catch (SQLException cause) {
                throw new IOException(cause);
            }
        }

        @Override
        public boolean nextKeyValue() throws IOException {
            try {
                boolean hasRow = results.next();
                row = TupleFactory.getInstance().newTuple();
                for (int column = 1; hasRow && column <= results.getMetaData().getColumnCount(); column++) {
                    row.append(results.getObject(column));
                }
                return hasRow;
            } catch (SQLException cause) {
                throw new IOException(cause);
            }
        }

        @Override
        public void close() throws IOException {
            try {
                connection.close();
            } catch (SQLException cause) {
                throw new IOException(cause);
            }
        }
    }
}
