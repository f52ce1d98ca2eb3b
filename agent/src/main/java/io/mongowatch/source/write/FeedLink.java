package io.mongowatch.source.write;

import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;

/**
 * What every feed of one cluster reads through, whether it follows the present or the past.
 *
 * @param oplogTurns shared by all readers of the oplog, since one reply can take 16 MiB whoever asks
 */
public record FeedLink(EngineLink engine, Servers servers, Scheduler scheduler, ReplyTurns oplogTurns) {
    public FeedLink(EngineLink engine, Servers servers, Scheduler scheduler) {
        this(
                engine,
                servers,
                scheduler,
                ReplyTurns.forOplog(scheduler, engine.inventory().memory().replyBytes()));
    }
}
