declare function local:steps($n as xs:integer) as xs:integer {
  if ($n = 1) then 0 else 1 + local:steps(if ($n mod 2 = 0) then $n idiv 2 else 3 * $n + 1)
};
<report longest="{max((1 to 30000) ! local:steps(.))}">{
  for $file in unparsed-text-lines('sources.txt'), $word in tokenize(unparsed-text($file), '\W+')
  group by $word
  order by count($file) descending, $word
  return <word uses="{count($file)}" files="{count(distinct-values($file))}">{$word}</word>
}</report>
