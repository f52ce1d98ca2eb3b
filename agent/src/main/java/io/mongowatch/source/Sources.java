package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.member.DiskUse;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.write.Removals;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.parse.member.DiskParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.collection.CatalogPoll;
import io.mongowatch.source.collection.DocumentProbes;
import io.mongowatch.source.collection.ExpiryPoll;
import io.mongowatch.source.collection.IndexReader;
import io.mongowatch.source.collection.IndexVisits;
import io.mongowatch.source.collection.SelectivityReader;
import io.mongowatch.source.collection.ShapePoll;
import io.mongowatch.source.collection.StatsPoll;
import io.mongowatch.source.collection.Survey;
import io.mongowatch.source.collection.Sweep;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.load.CursorSearch;
import io.mongowatch.source.load.LoadPoll;
import io.mongowatch.source.load.Sightings;
import io.mongowatch.source.member.MemberPoll;
import io.mongowatch.source.member.ReplicationPoll;
import io.mongowatch.source.member.RoutePoll;
import io.mongowatch.source.member.RouterPoll;
import io.mongowatch.source.member.StrayCursors;
import io.mongowatch.source.operation.FailedWriteSearch;
import io.mongowatch.source.operation.LogPoll;
import io.mongowatch.source.operation.LogReader;
import io.mongowatch.source.operation.OperationsPoll;
import io.mongowatch.source.operation.PlanCachePoll;
import io.mongowatch.source.operation.QueryStatsPoll;
import io.mongowatch.source.operation.RemovalSearch;
import io.mongowatch.source.operation.SamplePoll;
import io.mongowatch.source.operation.ScatterSearch;
import io.mongowatch.source.operation.ShapeLedger;
import io.mongowatch.source.sharding.BalancerPoll;
import io.mongowatch.source.sharding.Changelog;
import io.mongowatch.source.sharding.KeyProbes;
import io.mongowatch.source.sharding.ReshardPoll;
import io.mongowatch.source.sharding.ShardingPoll;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.LiveConsumer;
import java.util.List;
import java.util.UUID;
import org.bson.BsonDocument;

/** The list of sources, and the one place where each reader is given what it needs. */
public final class Sources {
    /** It asks about {@code admin}, which every shard has and which holds next to nothing to count. */
    static final SourceSpec DISKS = SourceSpec.named("disks")
            .offers(DiskUse.class)
            .needs(Grant.Resource.DATABASES, "dbStats")
            .polled(ofSeconds(20), new Query(doc("dbStats", 1), Priority.ROUTINE, DiskParser::disks));

    /** In the order that the status shows them. */
    public static final List<SourceSpec> ALL = List.of(
            TopologyPoll.SPEC,
            RouterPoll.SPEC,
            RoutePoll.SPEC,
            Feeds.SPEC,
            MemberPoll.SPEC,
            ReplicationPoll.SPEC,
            DISKS,
            CatalogPoll.SPEC,
            ShardingPoll.SPEC,
            BalancerPoll.SPEC,
            StatsPoll.SPEC,
            ReshardPoll.SPEC,
            OperationsPoll.SPEC,
            LoadPoll.SPEC,
            SamplePoll.SPEC,
            LogPoll.SPEC,
            QueryStatsPoll.SPEC,
            PlanCachePoll.SPEC,
            AccessPoll.SPEC,
            Sweep.SPEC,
            ShapePoll.SPEC,
            ExpiryPoll.SPEC,
            Survey.SPEC,
            IdentityPoll.SPEC);

    /** Tells this process from other agents, and from its own earlier runs. */
    final String agentId = UUID.randomUUID().toString();

    final EngineLink engine;
    private final Servers servers;
    final Scheduler scheduler;
    private final CollectionReads reads;
    final CollectionActivity activity;
    final Bookmarks bookmarks;
    private final Examination examination;
    private final ShapeLedger shapes = new ShapeLedger();
    private final WriteTargets targets;
    private final FeedLink feeds;
    private final SourceRunner runner;
    private BsonDocument cursorComment = new BsonDocument();

    public Sources(
            EngineLink engine, Deployment mongo, Scheduler scheduler, Bookmarks bookmarks, Examination examination) {
        this.engine = engine;
        this.scheduler = scheduler;
        this.bookmarks = bookmarks;
        this.examination = examination;
        servers = new Servers(engine, mongo);
        reads = new CollectionReads(engine, servers, scheduler.background(), examination);
        activity = new CollectionActivity(engine.clock(), engine.inventory());
        targets = new WriteTargets(engine, reads, activity);
        feeds = new FeedLink(engine, servers, scheduler);
        runner = new SourceRunner(engine, servers, scheduler, examination);
        wireCluster();
        wireCollections();
        wireOperations();
        wireWrites();
    }

    private void wireCluster() {
        runner.poll(TopologyPoll.SPEC, () -> new TopologyPoll(engine, servers.mongo, servers.clocks()));
        runner.poll(IdentityPoll.SPEC, () -> new IdentityPoll(engine, servers));
        runner.poll(AccessPoll.SPEC, () -> new AccessPoll(servers));
        runner.poll(RouterPoll.SPEC, () -> new RouterPoll(engine, servers, reads));
        runner.poll(RoutePoll.SPEC, () -> new RoutePoll(engine, servers));
        runner.pollEachShard(MemberPoll.SPEC, set -> new MemberPoll(engine, servers, set));
        runner.answer(Probe.CountConnections.class, probe -> MemberPoll.owners(servers, probe.subject()));
        StrayCursors strays = new StrayCursors(scheduler, agentId);
        runner.pollEachShard(ReplicationPoll.SPEC, set -> new ReplicationPoll(engine, set, strays));
        runner.poll(ShardingPoll.SPEC, () -> new ShardingPoll(engine, servers));
        Changelog changelog = new Changelog(engine, servers);
        runner.poll(BalancerPoll.SPEC, () -> new BalancerPoll(engine, servers, changelog));
        runner.poll(ReshardPoll.SPEC, () -> new ReshardPoll(engine, servers, changelog));
        KeyProbes keys = new KeyProbes(engine.inventory(), reads);
        runner.answer(Probe.SampleKeys.class, keys::sample);
        runner.answer(Probe.PeekRange.class, keys::peek);
        runner.answer(Probe.MeasureValue.class, keys::measure);
    }

    private void wireCollections() {
        IndexReader indexes = new IndexReader(engine, servers, reads, shapes.hints);
        DocumentProbes documents = new DocumentProbes(engine, servers, reads);
        runner.poll(CatalogPoll.SPEC, () -> new CatalogPoll(engine, servers, activity));
        runner.poll(StatsPoll.SPEC, () -> new StatsPoll(engine, servers, reads, activity, examination));
        runner.poll(Sweep.SPEC, () -> new Sweep(engine, reads, activity, bookmarks, examination));
        runner.poll(ShapePoll.SPEC, () -> new ShapePoll(engine, servers, reads, examination));
        runner.poll(ExpiryPoll.SPEC, () -> new ExpiryPoll(engine, servers, reads, examination));
        runner.poll(Survey.SPEC, () -> {
            IndexVisits visits = new IndexVisits(engine, indexes, shapes.hints, examination);
            return new Survey(engine, reads, activity, examination, visits);
        });
        runner.answer(Revisit.Indexes.class, probe -> indexes.read(probe.subject()));
        runner.answer(IndexCheck.class, indexes::check);
        runner.answer(Selectivity.Find.class, new SelectivityReader(engine, reads, shapes.examples)::read);
        runner.answer(Probe.SizeDocument.class, documents::size);
        runner.answer(Probe.SizeFields.class, documents::fields);
        runner.answer(Revisit.Documents.class, documents::measureAgain);
        runner.answer(ChangingField.Find.class, documents::changingField);
    }

    private void wireOperations() {
        OperationsPoll operations = new OperationsPoll(engine, servers);
        runner.poll(OperationsPoll.SPEC, () -> operations);
        runner.answer(Probe.ListOperations.class, probe -> operations.listNow());
        Sightings sightings = new Sightings(engine, servers, shapes, activity, targets);
        runner.pollEachShard(LoadPoll.SPEC, set -> new LoadPoll(engine, servers, scheduler, sightings, set));
        runner.answer(IdleCursors.Find.class, probe -> CursorSearch.run(engine, servers, probe.subject()));
        SamplePoll samples = new SamplePoll(engine, scheduler, shapes, sightings);
        runner.poll(SamplePoll.SPEC, () -> samples);
        runner.answer(Probe.SampleOperations.class, probe -> samples.series());
        runner.poll(QueryStatsPoll.SPEC, () -> new QueryStatsPoll(engine, servers, shapes));
        runner.poll(PlanCachePoll.SPEC, () -> new PlanCachePoll(engine, reads));
        LogReader logs = new LogReader(engine, servers);
        runner.pollEachShard(LogPoll.SPEC, set -> new LogPoll(engine, logs, shapes, activity, targets, set));
        runner.answer(Probe.FindScatter.class, probe -> ScatterSearch.run(engine, logs));
        runner.answer(Removals.Find.class, probe -> new RemovalSearch(engine, servers, logs, probe).run());
        runner.answer(
                Probe.FindFailedWrite.class,
                probe -> new FailedWriteSearch(engine, logs, reads, probe).run(servers.shards()));
    }

    private void wireWrites() {
        runner.run(
                Feeds.SPEC, () -> new Feeds(feeds, new LiveConsumer(feeds, activity, bookmarks, () -> cursorComment)));
    }

    public SourceRunner runner() {
        return runner;
    }

    public Servers servers() {
        return servers;
    }

    public FeedLink feeds() {
        return feeds;
    }

    public CollectionReads reads() {
        return reads;
    }

    /** Sets what this agent's streams tell other agents about it. */
    void signCursors(BsonDocument comment) {
        cursorComment = comment;
    }

    /** The sources as the engine knows them. */
    public static List<Source> declared() {
        return ALL.stream().map(SourceSpec::source).toList();
    }
}
