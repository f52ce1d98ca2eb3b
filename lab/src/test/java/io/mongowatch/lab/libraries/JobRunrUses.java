package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.libraries.Application.any;
import static io.mongowatch.lab.libraries.Application.paced;
import static io.mongowatch.lab.libraries.Application.text;
import static io.mongowatch.lab.libraries.Library.JOBRUNR;
import static org.jobrunr.server.BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Await;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.scheduling.JobRequestScheduler;
import org.jobrunr.server.JobActivator;
import org.jobrunr.server.carbonaware.CarbonAwareJobProcessingConfiguration;
import org.jobrunr.storage.nosql.mongo.MongoDBStorageProvider;

/** JobRunr's queue and background server. It reaches the jobs by reflection, so they are public. */
public final class JobRunrUses {
    static final List<Use> ALL =
            List.of(Use.healthy(JOBRUNR, "jobs", "job queue; a 3 MB report built in 40 s", JobRunrUses::jobs));

    private JobRunrUses() {}

    /** A job that takes a moment, and is retried if its mail bounces. */
    public record SendMail(String to, boolean bounces) implements JobRequest {
        @Override
        public Class<Mailer> getJobRequestHandler() {
            return Mailer.class;
        }
    }

    /** Runs {@link SendMail}. */
    public static final class Mailer implements JobRequestHandler<SendMail> {
        @Override
        public void run(SendMail mail) {
            Await.pause(20);
            if (mail.bounces()) {
                throw new IllegalStateException("the mailbox is full");
            }
        }
    }

    /** A job that adds rows to one document, and stops. */
    public record BuildReport(String month) implements JobRequest {
        @Override
        public Class<Reporter> getJobRequestHandler() {
            return Reporter.class;
        }
    }

    /** Runs {@link BuildReport}. */
    public record Reporter(MongoCollection<Document> reports) implements JobRequestHandler<BuildReport> {
        @Override
        public void run(BuildReport report) {
            Document key = doc("_id", report.month());
            reports.insertOne(new Document(key).append("state", "building"));
            paced(80, 500, turn -> {
                List<Document> rows = Stream.generate(() -> doc("account", any(90_000), "detail", text(220)))
                        .limit(150)
                        .toList();
                reports.updateOne(key, doc("$push", doc("rows", doc("$each", rows))));
            });
            reports.updateOne(key, doc("$set", doc("state", "done")));
        }
    }

    private static void jobs(Application app) {
        Map<Class<?>, Object> handlers =
                Map.of(Mailer.class, new Mailer(), Reporter.class, new Reporter(app.database.getCollection("reports")));
        // The dashboard and carbon-aware scheduling stay off: they would call JobRunr's own servers.
        JobRequestScheduler scheduler = JobRunr.configure()
                .useJobActivator(new JobActivator() {
                    @Override
                    public <T> T activateJob(Class<T> type) {
                        return type.cast(handlers.get(type));
                    }
                })
                .useStorageProvider(new MongoDBStorageProvider(app.client, app.name))
                .useBackgroundJobServer(usingStandardBackgroundJobServerConfiguration()
                        .andWorkerCount(4)
                        .andPollIntervalInSeconds(5)
                        .andCarbonAwareJobProcessingConfiguration(
                                CarbonAwareJobProcessingConfiguration
                                        .usingDisabledCarbonAwareJobProcessingConfiguration()))
                .initialize()
                .getJobRequestScheduler();
        app.atEnd(JobRunr::destroy);
        scheduler.scheduleRecurrently("digest", Duration.ofSeconds(30), new SendMail("all@example.com", false));
        app.every(500, turn -> scheduler.enqueue(new SendMail("user" + turn + "@example.com", turn % 50 == 49)));
        app.every(
                5000,
                turn -> scheduler.schedule(
                        Instant.now().plusSeconds(45), new SendMail("user" + turn + "@example.com", false)));
        app.after(10, () -> scheduler.enqueue(new BuildReport("march")));
        app.leaves("jobs that succeeded", () -> app.count("jobs", doc("state", "SUCCEEDED")) > 50);
        app.leaves(
                "a finished report of 3 MB",
                () -> app.count(
                                "reports",
                                doc("state", "done", "$expr", doc("$gt", List.of(doc("$bsonSize", "$$ROOT"), 3e6))))
                        == 1);
    }
}
