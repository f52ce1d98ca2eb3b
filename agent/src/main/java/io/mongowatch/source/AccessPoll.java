package io.mongowatch.source;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;

/** Learns what the login may read, so that the other sources need not provoke a refusal. */
public record AccessPoll(Servers servers) implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("documents")
            .answers(Probe.SizeDocument.class, Answer.DocumentSize.class)
            .answers(Probe.SizeFields.class, Answer.FieldSizes.class)
            .answers(Probe.SampleKeys.class, Answer.CommonValues.class)
            .answers(Probe.PeekRange.class, Answer.RangeContent.class)
            .answers(Probe.MeasureValue.class, Answer.ValueSize.class)
            .needs(Grant.Resource.DATABASES, "find")
            .polled(ofSeconds(10));

    @Override
    public Future<String> read() {
        return servers.readPrivileges().map(privileges -> {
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
