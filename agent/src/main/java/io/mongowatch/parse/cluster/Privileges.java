package io.mongowatch.parse.cluster;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the agent's login may read, from {@code connectionStatus}. Asking first keeps refusals out of the server's log.
 */
public record Privileges(boolean unrestricted, Set<Held> grants) {
    /** Actions on a resource. An empty name means any. */
    public record Held(String database, String collection, Set<String> actions) {}

    /** Something that is equal for two replies if they list the same grants, in whatever order. */
    public static Set<Object> fingerprint(Reply status) {
        return status.children("authInfo", "authenticatedUserPrivileges").stream()
                .<Object>map(privilege ->
                        List.of(privilege.child("resource").bson().toJson(), Set.copyOf(privilege.texts("actions"))))
                .collect(Collectors.toSet());
    }

    public static Privileges parse(Reply status) {
        Reply info = status.child("authInfo");
        return new Privileges(
                info.children("authenticatedUsers").isEmpty(),
                info.children("authenticatedUserPrivileges").stream()
                        .filter(privilege ->
                                privilege.has("resource", "collection") || privilege.isTrue("resource", "anyResource"))
                        .map(privilege -> new Held(
                                privilege.text("resource", "db"),
                                privilege.text("resource", "collection"),
                                Set.copyOf(privilege.texts("actions"))))
                        .collect(Collectors.toSet()));
    }

    /** Any action on every database makes the server list them all, with all their collections. */
    public boolean listsEveryDatabase() {
        return unrestricted
                || grants.stream()
                        .anyMatch(grant ->
                                grant.database().isEmpty() && grant.collection().isEmpty());
    }

    /** The databases that a grant names whole. */
    public Set<String> whollyListedDatabases() {
        return grants.stream()
                .filter(grant -> grant.collection().isEmpty())
                .map(Held::database)
                .collect(Collectors.toSet());
    }

    /** Whether a stream may be opened on a database or, for an empty name, on the whole cluster. */
    public boolean mayStream(String database) {
        Namespace whole = new Namespace(database, "");
        return allows(whole, "find") && allows(whole, "changeStream");
    }

    /** The user databases named in a grant of {@code find}. */
    public List<String> readableDatabases() {
        return grants.stream()
                .filter(grant -> grant.actions().contains("find")
                        && !grant.database().isEmpty()
                        && !new Namespace(grant.database(), grant.collection()).isInternal())
                .map(Held::database)
                .distinct()
                .sorted()
                .toList();
    }

    public boolean allows(Namespace namespace, String action) {
        return unrestricted
                || grants.stream()
                        .anyMatch(grant ->
                                (grant.database().isEmpty() || grant.database().equals(namespace.database()))
                                        && (grant.collection().isEmpty()
                                                || grant.collection().equals(namespace.collection()))
                                        && (grant.actions().contains(action)
                                                || grant.actions().contains("anyAction")));
    }
}
