package io.mongowatch.offline;

import io.mongowatch.model.Point;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;

/**
 * A chart of lines over time. A point that is not a number breaks its line.
 *
 * @param marked the time of its episode; empty if it has none
 */
public record Plot(String title, Unit unit, Period period, Period marked, Map<String, List<Point>> lines) {}
