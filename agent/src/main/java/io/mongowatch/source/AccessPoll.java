package io.mongowatch.source;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.collection.DocumentProbes;
import io.mongowatch.source.sharding.KeyProbes;
import io.vertx.core.Future;

/** Learns what the login may read, so that the other sources need not provoke a refusal. */
public final class AccessPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("documents")
            .answers(Probe.SizeDocument.class, Answer.DocumentSize.class, DocumentProbes::size)
            .answers(Probe.SizeFields.class, Answer.FieldSizes.class, DocumentProbes::fields)
            .answers(
                    Probe.SampleKeys.class,
                    Answer.CommonValues.class,
                    (context, probe) -> new KeyProbes(context, probe.subject()).sample())
            .answers(
                    Probe.PeekRange.class,
                    Answer.RangeContent.class,
                    (context, probe) -> new KeyProbes(context, probe.subject()).peek(probe))
            .answers(
                    Probe.MeasureValue.class,
                    Answer.ValueSize.class,
                    (context, probe) -> new KeyProbes(context, probe.subject()).measure(probe.value()))
            .needs(Grant.Resource.DATABASES, "find")
            .polled(ofSeconds(10), AccessPoll::new);

    private final SourceContext context;

    private AccessPoll(SourceContext context) {
        this.context = context;
    }

    /** Asks the server what this login may do, and tells the other sources. */
    public static Future<Privileges> refresh(SourceContext context) {
        return context.servers.readPrivileges();
    }

    @Override
    public Future<String> read() {
        return refresh(context).map(privileges -> {
            if (privileges.allows(new Namespace("", ""), "find")) {
                return "";
            }
            if (privileges.readableDatabases().isEmpty()) {
                throw ServerError.answered(ServerError.UNAUTHORIZED);
            }
            return "only " + String.join(", ", privileges.readableDatabases()) + "; elsewhere " + SPEC.missingGrant();
        });
    }
}
