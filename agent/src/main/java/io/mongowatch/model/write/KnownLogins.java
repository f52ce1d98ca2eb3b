package io.mongowatch.model.write;

import io.mongowatch.model.Fact;
import java.util.Map;

/** The users behind the digests that the oplog holds, as far as they have been seen connected. */
public record KnownLogins(Map<Long, Login> byDigest) implements Fact {
    /**
     * One user.
     *
     * @param user as {@code name@database}
     * @param appName empty unless just one application has been seen with this login
     */
    public record Login(String user, String appName) {}
}
