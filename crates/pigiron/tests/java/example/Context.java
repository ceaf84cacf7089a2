package example;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.Properties;
import org.apache.pig.EvalFunc;
import org.apache.pig.PigWarning;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.util.UDFContext;
import org.apache.pig.tools.pigstats.PigStatusReporter;

/** Functions that use what Pig sets up around them. */
public final class Context {
    public static class Report extends EvalFunc<String> {
        private String signature;

        @Override
        public void setUDFContextSignature(String signature) {
            this.signature = signature;
        }

        private Properties own() {
            return UDFContext.getUDFContext().getUDFProperties(getClass(), new String[] {signature});
        }

        @Override
        public Schema outputSchema(Schema input) {
            own().setProperty("noted", input.getFields().get(0).alias + " " + UDFContext.getUDFContext().isFrontend());
            return new Schema(new Schema.FieldSchema(null, DataType.CHARARRAY));
        }

        @Override
        public String exec(Tuple input) {
            UDFContext context = UDFContext.getUDFContext();
            PigStatusReporter.getInstance().incrCounter("example", "rows", 1);
            return own().getProperty("noted") + " " + context.isFrontend() + " " + getInputSchema() + " "
                    + context.getJobConf().get("example.colour");
        }
    }

    public static class Lookup extends EvalFunc<String> {
        @Override
        public List<String> getCacheFiles() {
            return List.of("tables/names.txt#names");
        }

        @Override
        public List<String> getShipFiles() {
            return List.of("tables/suffix.txt");
        }

        @Override
        public String exec(Tuple input) throws IOException {
            return Files.readAllLines(Paths.get("names")).get((Integer) input.get(0) - 1)
                    + Files.readString(Paths.get("suffix.txt"));
        }
    }

    public static class Wary extends EvalFunc<Integer> {
        private int rows;

        @Override
        public Integer exec(Tuple input) throws IOException {
            warn("cannot use " + input.get(0), PigWarning.UDF_WARNING_1);
            rows++;
            return null;
        }

        @Override
        public void finish() {
            try {
                Files.writeString(Paths.get("finished.txt"), rows + " rows");
            } catch (IOException cause) {
                throw new UncheckedIOException(cause);
            }
        }
    }
}
