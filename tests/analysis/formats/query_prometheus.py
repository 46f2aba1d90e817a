"""Runs each query of the dashboard and the alert rules on a Prometheus of its own.

Usage: query_prometheus.py MONITORING RUNNING OTHER...

RUNNING and each OTHER are folders of reports, and each becomes an instance of that name. Every
scrape gets what `warplint report --format prometheus` says of the folder then. It fails if a query
has no answer for RUNNING, and prints the alerts that are pending or firing.
"""

import json
import re
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PATIENCE_SECONDS = 60
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Exporter(BaseHTTPRequestHandler):
    def do_GET(self):
        command = ["warplint", "report", self.path.lstrip("/"), "--format", "prometheus"]
        metrics = subprocess.run(command, stdout=subprocess.PIPE).stdout
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(metrics)

    def log_message(self, *_):
        pass


def start_prometheus(rules, folders):
    exporter = ThreadingHTTPServer(("127.0.0.1", 0), Exporter)
    threading.Thread(target=exporter.serve_forever, daemon=True).start()
    targets = [
        {
            "targets": [f"127.0.0.1:{exporter.server_port}"],
            "labels": {"instance": folder, "__metrics_path__": f"/{folder}"},
        }
        for folder in folders
    ]
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "node", "static_configs": targets}],
    }
    Path("prometheus.yml").write_text(json.dumps(settings))
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with open("prometheus.log", "w") as log:
        return subprocess.Popen(
            ["prometheus", "--web.listen-address=127.0.0.1:0", *options], stderr=log
        )


def port_when_ready():
    log = Path("prometheus.log").read_text()
    port = re.search(r'"Listening on".* address=127\.0\.0\.1:([1-9]\d*)', log)
    return port[1] if port and "ready to receive" in log else None


def ask(path, **values):
    address = f"http://127.0.0.1:{port_when_ready()}/api/v1/{path}?{urllib.parse.urlencode(values)}"
    try:
        return json.load(direct.open(address))["data"]
    except urllib.error.HTTPError as error:
        sys.exit(f"{values}: {error.read().decode()}")


def wait_until_none(find_faults):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while faults := find_faults():
        if time.monotonic() > deadline:
            sys.exit("\n".join(faults))
        time.sleep(0.2)


def unanswered(queries):
    return [f"no answer: {query}" for query in queries if not ask("query", query=query)["result"]]


def dashboard_queries(dashboard, instance):
    variables = {one["name"]: one for one in dashboard["templating"]["list"]}
    metric, label = re.fullmatch(
        r"label_values\((\w+), (\w+)\)", variables["instance"]["query"]
    ).groups()
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    window = variables["window"]["current"]["value"]
    queries.append(f'{metric}{{{label}="$instance"}}')
    return [query.replace("$instance", instance).replace("$window", window) for query in queries]


def rules():
    return [rule for group in ask("rules")["groups"] for rule in group["rules"]]


def selectors():
    """A rule is also silent if it has misspelt a metric or a label."""
    pattern = r"warplint_\w+(?:\{[^}]*\})?"
    return {selector for rule in rules() for selector in re.findall(pattern, rule["query"])}


def check(dashboard, running):
    wait_until_none(lambda: [] if port_when_ready() else [Path("prometheus.log").read_text()])
    wait_until_none(lambda: unanswered([*dashboard_queries(dashboard, running), *selectors()]))
    wait_until_none(lambda: unanswered(["min(count_over_time(warplint_launches[1m])) > 3"]))
    wait_until_none(lambda: [str(rule) for rule in rules() if rule["health"] != "ok"])
    for alert in ask("alerts")["alerts"]:
        print(alert["labels"]["alertname"], alert["labels"]["instance"], alert["state"])


def main(monitoring, running, *others):
    dashboard = json.loads(Path(monitoring, "grafana-dashboard.json").read_text())
    server = start_prometheus(Path(monitoring, "prometheus-alerts.yaml"), [running, *others])
    try:
        check(dashboard, running)
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
