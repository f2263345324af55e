# A speedscope file as folded stacks, with its threads added up. Times become microseconds.
#   jq -rf speedscope.jq app.json > app.folded
[.shared.frames[].name | gsub("[;\r\n]"; ":")] as $names
| .profiles[]
| ({seconds: 1e6, milliseconds: 1e3, nanoseconds: 1e-3}[.unit] // 1) as $scale
| if .type == "sampled" then [.samples, .weights] | transpose[]
  else foreach .events[] as $event ({stack: [], at: 0};
    .spent = [.stack, $event.at - .at]
    | .at = $event.at
    | .stack |= if $event.type == "O" then . + [$event.frame] else .[:-1] end;
    .spent)
  end
| select(.[0] != [])
| "\([$names[.[0][]]] | join(";")) \(.[1] * $scale | round)"
