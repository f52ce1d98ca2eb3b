package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.mongo.ServerError;
import io.vertx.core.Future;

/** Learns which documents the agent may read. Probes, samples and the sweep depend on it. */
final class AccessPoll implements Poll {
    private final SourceContext context;

    AccessPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return context.router()
                .admin(doc("connectionStatus", 1, "showPrivileges", true))
                .map(status -> {
                    Privileges privileges = Privileges.parse(status);
                    context.privileges = privileges;
                    if (privileges.mayRead(new Namespace("", ""))) {
                        return "";
                    }
                    if (privileges.readableDatabases().isEmpty()) {
                        throw new ServerError(ServerError.UNAUTHORIZED, "");
                    }
                    return "only " + String.join(", ", privileges.readableDatabases()) + "; elsewhere "
                            + Source.DOCUMENTS.missingGrant();
                });
    }
}
