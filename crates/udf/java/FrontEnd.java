package pigiron.worker;

import java.util.ArrayList;
import java.util.List;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.impl.logicalLayer.FrontendException;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import org.apache.pig.impl.plan.CompilationMessageCollector;
import org.apache.pig.newplan.Operator;
import org.apache.pig.newplan.OperatorPlan;
import org.apache.pig.newplan.PlanVisitor;
import org.apache.pig.newplan.logical.Util;
import org.apache.pig.newplan.logical.expression.LogicalExpression;
import org.apache.pig.newplan.logical.expression.LogicalExpressionPlan;
import org.apache.pig.newplan.logical.expression.UserFuncExpression;
import org.apache.pig.newplan.logical.relational.LogicalSchema.LogicalFieldSchema;
import org.apache.pig.newplan.logical.visitor.TypeCheckingExpVisitor;

/**
 * One call of a function as Pig's own planner sees it. So the choice among overloads, the casts, the output schema
 * and what is left in the UDFContext are Pig's.
 */
final class FrontEnd {
    private final UserFuncExpression call;

    FrontEnd(FuncSpec spec, Schema arguments) throws FrontendException {
        var plan = new LogicalExpressionPlan();
        var given = new ArrayList<LogicalExpression>();
        for (FieldSchema argument : arguments.getFields()) {
            given.add(new Argument(plan, Util.translateFieldSchema(argument)));
        }
        call = new UserFuncExpression(plan, spec, given, spec.getCtorArgs() != null);
        List<FuncSpec> overloads = function().getArgToFuncMapping();
        if (overloads != null && !overloads.isEmpty()) {
            choose(plan, overloads);
        }
    }

    private void choose(LogicalExpressionPlan plan, List<FuncSpec> overloads) {
        try {
            new TypeCheckingExpVisitor(plan, new CompilationMessageCollector(), null).visit(call);
        } catch (FrontendException refusal) {
            var accepted = new ArrayList<String>();
            for (FuncSpec overload : overloads) {
                accepted.add(String.valueOf(overload.getInputArgsSchema()).replaceAll("^\\{(.*)\\}$", "($1)"));
            }
            throw new Failure("no one overload fits best; cast the arguments to " + String.join(" or ", accepted));
        }
    }

    /** An instance of the class that was chosen. */
    EvalFunc<?> function() {
        return call.getEvalFunc();
    }

    FuncSpec spec() {
        return call.getFuncSpec();
    }

    String signature() {
        return call.getSignature();
    }

    FieldSchema output() throws FrontendException {
        LogicalFieldSchema output = call.getFieldSchema();
        return new FieldSchema(output.alias, Util.translateSchema(output.schema), output.type);
    }

    /** For each argument, the field that it is cast to, or null. */
    List<Object> casts() throws FrontendException {
        var casts = new ArrayList<Object>();
        for (LogicalExpression argument : call.getArguments()) {
            boolean isCast = !(argument instanceof Argument);
            casts.add(isCast ? Schemas.fromField(Util.translateFieldSchema(argument.getFieldSchema())) : null);
        }
        return casts;
    }

    /** An expression of which only the type is known. */
    private static final class Argument extends LogicalExpression {
        private final LogicalFieldSchema field;

        Argument(OperatorPlan plan, LogicalFieldSchema field) {
            super("Argument", plan);
            this.field = field;
            plan.add(this);
        }

        @Override
        public LogicalFieldSchema getFieldSchema() {
            return field;
        }

        @Override
        public LogicalExpression deepCopy(LogicalExpressionPlan plan) {
            return new Argument(plan, field);
        }

        @Override
        public void accept(PlanVisitor visitor) {}

        @Override
        public boolean isEqual(Operator other) {
            return this == other;
        }
    }
}
