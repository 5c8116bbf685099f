-- The points that the receiver stored.
SELECT metric, kind, unit, variant, series, time, total, count, received
FROM shiphold_points_v1 FINAL
PREWHERE experiment = {experiment:String} AND source = {source:String}
    AND metric IN {metrics:Array(String)} AND time <= {until:Int64}
