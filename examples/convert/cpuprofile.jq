# A .cpuprofile of Node.js or Chrome as folded stacks, counted in samples. Idle time is left out.
#   jq -rf cpuprofile.jq app.cpuprofile > app.folded
INDEX(.nodes[]; .id) as $nodes
| ([.nodes[] | {key: (.children[]? | tostring), value: .id}] | from_entries) as $parents
| def name: .callFrame.functionName | if . == "" then "(anonymous)" else gsub("[;\r\n]"; ":") end;
  .samples | group_by(.)[]
| [.[0] | recurse($parents[tostring] // empty) | $nodes[tostring] | name] as $names
| select($names[0] != "(idle)")
| "\($names | reverse | .[1:] | join(";")) \(length)"
