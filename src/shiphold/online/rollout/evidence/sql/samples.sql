-- The fields of `Sample`, for each arm. Moments are taken from the range's end, to keep precision.
WITH
    if(arm = 'difference', {min:Float64} - {max:Float64}, {min:Float64}) AS low,
    if(arm = 'difference', {max:Float64} - {min:Float64}, {max:Float64}) AS high,
    least(greatest(value, low), high) AS held
SELECT
    arm, count(), avg(held), varPop(held - low), sum(measurements),
    countIf(held != value), countIf(is_crossed), countIf(is_counter)
FROM units
GROUP BY arm
