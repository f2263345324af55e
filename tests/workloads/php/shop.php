<?php
// A page that Twig compiles and renders anew for each request. With PROFILE set, Excimer samples it.

require "Twig/autoload.php";

if (getenv("PROFILE")) {
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(0.001);
    $profiler->setEventType(EXCIMER_REAL);
    $profiler->start();
}

function products(int $count): array
{
    $make = fn($n) => ["name" => "item <$n>", "price" => $n * 1.37, "tags" => ["new", "tag-$n"]];
    return array_map($make, range(1, $count));
}

$row = '{% for product in products %}<tr class="{{ loop.index is odd ? "odd" : "even" }}">
    <td>{{ product.name|title }}</td><td>{{ product.price|number_format(2) }}</td>
    <td>{% if product.tags|length > 1 %}{{ product.tags|join(", ")|upper }}{% endif %}</td>
    </tr>{% endfor %}';
$twig = new Twig\Environment(new Twig\Loader\ArrayLoader(["page" => str_repeat($row, 8)]));
echo strlen($twig->render("page", ["products" => products(100)]));

if (isset($profiler)) {
    $profiler->stop();
    file_put_contents(getenv("PROFILE"), $profiler->getLog()->formatCollapsed(), FILE_APPEND | LOCK_EX);
}
