package formats;

import java.io.IOException;
import java.util.List;
import java.util.Properties;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.pig.Expression;
import org.apache.pig.LoadFunc;
import org.apache.pig.LoadMetadata;
import org.apache.pig.LoadPushDown;
import org.apache.pig.PigWarning;
import org.apache.pig.ResourceSchema;
import org.apache.pig.ResourceStatistics;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;
import org.apache.pig.impl.util.UDFContext;
import org.apache.pig.impl.util.Utils;

/** Loads each line as a word, and tells which fields it was asked for, and which split and process read it. */
public class Words extends LoadFunc implements LoadMetadata, LoadPushDown {
    private final Tuple tuple = TupleFactory.getInstance().newTuple();
    private String signature;
    private RecordReader<?, ?> reader;
    private int split;

    private Properties properties() {
        return UDFContext.getUDFContext().getUDFProperties(Words.class, new String[] {signature});
    }

    @Override public void setUDFContextSignature(String signature) { this.signature = signature; }

    @Override
    public void setLocation(String location, Job job) throws IOException {
        FileInputFormat.setInputPaths(job, location);
    }

    @Override public InputFormat<?, ?> getInputFormat() { return new TextInputFormat(); }
    @Override public ResourceStatistics getStatistics(String location, Job job) { return null; }
    @Override public String[] getPartitionKeys(String location, Job job) { return null; }
    @Override public void setPartitionFilter(Expression filter) {}
    @Override public List<OperatorSet> getFeatures() { return List.of(OperatorSet.PROJECTION); }

    @Override
    public ResourceSchema getSchema(String location, Job job) throws IOException {
        String fields = "word:chararray, size:int, asked:chararray, piece:int, pid:long";
        return new ResourceSchema(Utils.getSchemaFromString(fields));
    }

    @Override
    public RequiredFieldResponse pushProjection(RequiredFieldList fields) {
        properties().setProperty("asked", fields.toString().replaceAll("\\D", ""));
        return new RequiredFieldResponse(true);
    }

    @Override
    @SuppressWarnings("rawtypes")
    public void prepareToRead(RecordReader reader, PigSplit split) {
        this.reader = reader;
        this.split = split.getSplitIndex();
    }

    @Override
    public Tuple getNext() throws IOException {
        try {
            while (reader.nextKeyValue()) {
                String word = reader.getCurrentValue().toString(), asked = properties().getProperty("asked", "01234");
                if (word.equals("boom")) {
                    throw new IOException("cannot read " + word);
                } else if (word.isEmpty()) {
                    warn("a line is empty", PigWarning.UDF_WARNING_1);
                    continue;
                }
                Object[] all = {word, word.length(), asked, split, ProcessHandle.current().pid()};
                // Pig lets a loader fill one tuple again and again.
                tuple.getAll().clear();
                asked.chars().forEach(digit -> tuple.append(all[digit - '0']));
                return tuple;
            }
            return null;
        } catch (InterruptedException stopped) {
            throw new IOException(stopped);
        }
    }
}
