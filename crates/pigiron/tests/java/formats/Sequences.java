package formats;

import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.pig.ResourceSchema;
import org.apache.pig.StoreFunc;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.util.UDFContext;

/** Stores a SequenceFile of text and ints. Each key starts with its field's name, which only the front end is told. */
public class Sequences extends StoreFunc {
    private String[] signature;
    private RecordWriter<Text, IntWritable> writer;

    @Override
    public void setStoreFuncUDFContextSignature(String signature) {
        this.signature = new String[] {signature};
    }

    @Override public OutputFormat<Text, IntWritable> getOutputFormat() { return new SequenceFileOutputFormat<>(); }

    @Override @SuppressWarnings({"rawtypes", "unchecked"})
    public void prepareToWrite(RecordWriter writer) {
        this.writer = writer;
    }

    @Override
    public void checkSchema(ResourceSchema schema) throws IOException {
        if (schema.getFields().length != 2) {
            throw new IOException("a row must be a key and a value");
        }
        UDFContext.getUDFContext().getUDFProperties(getClass(), signature).setProperty("key", schema.fieldNames()[0]);
    }

    @Override
    public void setStoreLocation(String location, Job job) {
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(IntWritable.class);
        FileOutputFormat.setOutputPath(job, new Path(location));
    }

    @Override
    public void putNext(Tuple row) throws IOException {
        String name = UDFContext.getUDFContext().getUDFProperties(getClass(), signature).getProperty("key");
        try {
            writer.write(new Text(name + "=" + row.get(0)), new IntWritable((Integer) row.get(1)));
        } catch (InterruptedException stopped) {
            throw new IOException(stopped);
        }
    }
}
