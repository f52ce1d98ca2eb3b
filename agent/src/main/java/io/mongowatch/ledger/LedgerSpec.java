package io.mongowatch.ledger;

import java.util.function.Function;

/** A kind of ledger. The engine keeps one if a detector declares it. */
public record LedgerSpec<T extends Ledger>(Class<T> type, Function<LedgerHost, T> fresh) {}
