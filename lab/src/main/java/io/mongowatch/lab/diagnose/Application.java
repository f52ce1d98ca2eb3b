package io.mongowatch.lab.diagnose;

import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import org.bson.Document;

/** A client that the servers know by a name of its own. */
public record Application(String name, MongoClient client) {
    /** Its reads go to the primary, and its writes wait for that alone. */
    public MongoCollection<Document> on(Table table) {
        return client.getDatabase(table.collection().getNamespace().getDatabaseName())
                .getCollection(table.name())
                .withWriteConcern(WriteConcern.W1);
    }

    public MongoCollection<Document> onSecondary(Table table) {
        return on(table).withReadPreference(ReadPreference.secondary());
    }
}
