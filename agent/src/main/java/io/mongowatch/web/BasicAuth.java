package io.mongowatch.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import at.favre.lib.crypto.bcrypt.BCrypt;
import at.favre.lib.crypto.bcrypt.LongPasswordStrategies;
import io.mongowatch.model.BoundedMap;
import io.vertx.core.Handler;
import io.vertx.ext.web.RoutingContext;
import java.util.Base64;
import java.util.Map;

/** Checks a login against bcrypt hashes, off the event loop. Accepted logins are remembered, since bcrypt is slow. */
final class BasicAuth implements Handler<RoutingContext> {
    private static final int MAX_WAITING = 20;

    private final Map<String, String> users;
    private final Map<String, Boolean> accepted = new BoundedMap<>(100);
    private int waiting;

    BasicAuth(Map<String, String> users) {
        this.users = users;
    }

    @Override
    public void handle(RoutingContext request) {
        String header = requireNonNullElse(request.request().getHeader("Authorization"), "");
        if (accepted.containsKey(header)) {
            request.next();
        } else if (waiting >= MAX_WAITING) {
            request.response().setStatusCode(429).end();
        } else {
            waiting++;
            request.vertx()
                    .executeBlocking(() -> verify(header))
                    .otherwise(false)
                    .onSuccess(valid -> {
                        waiting--;
                        if (valid) {
                            accepted.put(header, true);
                            request.next();
                        } else {
                            refuse(request);
                        }
                    });
        }
    }

    /**
     * The open page's own polls get no challenge, which would hang them behind the browser's prompt. The page asks for
     * the login itself.
     */
    private static void refuse(RoutingContext request) {
        if (request.request().getHeader("X-Requested-With") == null) {
            request.response().putHeader("WWW-Authenticate", "Basic realm=\"mongowatch\", charset=\"UTF-8\"");
        }
        request.response().setStatusCode(401).end("Unauthorized\n");
    }

    private boolean verify(String header) {
        if (!header.regionMatches(true, 0, "Basic ", 0, 6)) {
            return false;
        }
        String[] login =
                new String(Base64.getDecoder().decode(header.substring(6).strip()), UTF_8).split(":", 2);
        // An unknown user costs as much time as a known one.
        String hash = users.getOrDefault(login[0], users.values().iterator().next());
        return login.length == 2
                && BCrypt.verifyer(null, LongPasswordStrategies.truncate(BCrypt.Version.VERSION_2A))
                        .verify(login[1].toCharArray(), hash)
                        .verified
                && users.containsKey(login[0]);
    }
}
