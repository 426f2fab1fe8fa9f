import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Download, FileUp } from "lucide-react";
import { useEffect, useState } from "react";
import { api, ApiError, data, raw, type Schema } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field, Form, Select, Tick, type Values } from "../ui/Form";
import { count, list, number, save, sentence } from "../ui/format";
import { Table } from "../ui/Page";
import { Loading } from "../ui/states";

type Report = Schema["ImportReport"];

/** Every import is a dry run first, and only the settings that were tried can be imported with. */
export function ImportDialog({
  file,
  onFile,
  onClose,
}: {
  file?: File;
  onFile: (file?: File) => void;
  onClose: () => void;
}) {
  const queries = useQueryClient();
  const [settings, setSettings] = useState<Values>({});
  const job = useMutation({
    mutationFn: ({ file, values: v, real }: { file: File; values: Values; real?: boolean }) => {
      const query = {
        dry_run: !real,
        copy: real,
        overwrite: !!v.overwrite,
        format: v.format?.trim() || undefined,
        date_order: (["dmy", "mdy"] as const).find((order) => order === v.date_order),
        domain_map: v.domain_map ? list(v.domain_map) : undefined,
        column: v.column ? list(v.column) : undefined,
        timezone: v.timezone || undefined,
        encoding: v.encoding || undefined,
        sheet: v.sheet || undefined,
      };
      return data(api.POST("/api/v1/imports", { params: { query }, querySerializer: serialize, ...raw(file) })).catch(
        (error: unknown) => {
          if (!(error instanceof ApiError)) throw error;
          const errors = error.problem.errors?.map((fault) => ({ ...fault, message: inOurWords(fault.message) }));
          throw new ApiError(error.status, { detail: inOurWords(error.message), errors });
        },
      );
    },
    onSettled: (_report, _error, { real }) => real && void queries.resetQueries({ queryKey: ["links"] }),
  });
  const { mutate, reset, data: report } = job;
  useEffect(() => {
    setSettings({});
    if (file) mutate({ file, values: {} });
  }, [file, mutate]);
  const importing = job.isPending && !!job.variables.real;
  const setting = (name: string) => ({
    name,
    disabled: importing,
    value: settings[name] ?? "",
    onChange: (event: { target: { value: string } }) => {
      setSettings({ ...settings, [name]: event.target.value });
      reset();
    },
  });
  const pending = report?.dry_run ? report.created + report.overwritten : 0;
  return (
    <Dialog title="Import links" wide onClose={onClose}>
      <Form action={job} onValues={() => file && mutate({ file, values: settings, real: pending > 0 })}>
        <label className="drop">
          <FileUp aria-hidden />
          <span className="strong wrap">{file?.name ?? "Drop a file here, or choose one"}</span>
          {!file && (
            <span className="small muted">
              A spreadsheet, or an export from Bitly, Dub, Shlink, YOURLS, Kutt and others. Nothing changes until you
              confirm.
            </span>
          )}
          <input
            type="file"
            className="unseen"
            aria-label="File to import"
            disabled={importing}
            onChange={(event) => {
              onFile(event.target.files?.[0]);
              // Or choosing the same file again, after mending it, would do nothing.
              event.target.value = "";
            }}
          />
        </label>
        {job.isPending && <Loading />}
        {report && <Outcome report={report} />}
        {file && report?.dry_run !== false && (
          <details>
            <summary>Import settings</summary>
            <div className="stack">
              <div className="grid">
                <Select
                  label="Dates such as 03/04"
                  options={[
                    ["", "Tell from the file"],
                    ["dmy", "Day first"],
                    ["mdy", "Month first"],
                  ]}
                  {...setting("date_order")}
                />
                <Field label="Time zone" placeholder="UTC" {...setting("timezone")} />
                <Field label="Columns" placeholder="url=Landing, alias=2" {...setting("column")} />
                <Field label="Domains" placeholder="old.example=default" {...setting("domain_map")} />
                <Field label="Format" placeholder="Tell from the file" {...setting("format")} />
                <Field label="Encoding" placeholder="utf-8" {...setting("encoding")} />
                <Field label="Sheet" {...setting("sheet")} />
              </div>
              <Tick
                label="Overwrite links that exist"
                checked={!!settings.overwrite}
                disabled={importing}
                onChange={(event) =>
                  setting("overwrite").onChange({ target: { value: event.target.checked ? "yes" : "" } })
                }
              />
            </div>
          </details>
        )}
        <div className="row actions">
          {file && report?.copy && (
            <Button icon={Download} onClick={() => saveCopy(report.copy ?? "", file)}>
              The sheet with its short links
            </Button>
          )}
          <Button onClick={onClose}>{report?.dry_run === false ? "Done" : importing ? "Hide" : "Cancel"}</Button>
          {file && report?.dry_run !== false && (
            <Button type="submit" kind="primary" busy={job.isPending} disabled={report && !pending}>
              {report || importing ? `Import ${pending ? count(pending, "link") : ""}` : "Check the file"}
            </Button>
          )}
        </div>
      </Form>
    </Dialog>
  );
}

const settingNames = {
  "domain-map": "Domains",
  column: "Columns",
  format: "Format",
  timezone: "Time zone",
  encoding: "Encoding",
  sheet: "Sheet",
  overwrite: "Overwrite",
};

/** The API names the command's flags and its own fields, for which this dialog has other words. */
function inOurWords(text: string) {
  const joined = text.replace(/(--column \S+) --column /g, "$1, ");
  return Object.entries(settingNames)
    .reduce((said, [flag, name]) => said.replaceAll(`--${flag}`, `the setting “${name}”`), joined)
    .replaceAll("the the setting", "the setting")
    .replace(/(with )?--date-order dmy or (--date-order )?mdy/, "here")
    .replace(/^long_url: /, "The destination: ");
}

/** The API takes one list with commas, and the other repeated. */
function serialize({ column, ...rest }: Record<string, string | boolean | string[] | null | undefined>) {
  const given = Object.entries(rest).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return new URLSearchParams([
    ...given,
    ...(Array.isArray(column) ? column : []).map((pair) => ["column", pair]),
  ]).toString();
}

function saveCopy(encoded: string, file: File) {
  const content = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
  save(new Blob([content]), `${file.name.replace(/\.\w+$/, "")}-links.${encoded.startsWith("UEsDB") ? "xlsx" : "csv"}`);
}

function Outcome({ report: r }: { report: Report }) {
  const figures = {
    [r.dry_run ? "To create" : "Created"]: r.created,
    "There already": r.unchanged,
    Refused: r.refused,
    ...(r.overwritten && { [r.dry_run ? "To overwrite" : "Overwritten"]: r.overwritten }),
    ...(r.skipped && { Skipped: r.skipped }),
  };
  return (
    <div className="stack" role="status">
      <p className={r.dry_run ? "notice" : "notice good"}>
        {r.dry_run
          ? `This is a preview of ${count(r.rows, "row")} in the format ${r.format}. Nothing has changed yet.`
          : "The import is done."}
        {r.restricted > 0 && ` Expired, limited or otherwise restricted, and kept so: ${number(r.restricted)}.`}
      </p>
      <dl className="figures">
        {Object.entries(figures).map(([name, n]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{number(n)}</dd>
          </div>
        ))}
      </dl>
      {r.notes.length > 0 && (
        <ul className="small muted wrap">
          {r.notes.map((note) => (
            <li key={note}>{inOurWords(note)}</li>
          ))}
        </ul>
      )}
      {r.refusals.length > 0 && (
        <div className="scroll card" tabIndex={0} role="region" aria-label="Refused rows">
          <Table
            columns={["Line", "Code", "Why it is refused"]}
            rows={r.refusals}
            id={(_, i) => String(i)}
            cells={(row) => [row.line, row.code, sentence(inOurWords(row.cause))]}
          />
        </div>
      )}
    </div>
  );
}
