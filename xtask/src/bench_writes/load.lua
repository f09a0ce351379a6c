-- wrk's script: synthetic writes, no two alike. Seven in ten are results, two are orders and one is a diagnosis.
-- Its arguments are the target (gate or opa), the first write's number, the patients, the lines of a request,
-- and how many requests to make before the clock starts, since the client may share the server's cores.

local tests = {
  { "Glucose", "mg/dL", 70, 99 }, { "Sodium", "mmol/L", 135, 145 }, { "Potassium", "mmol/L", 3.5, 5.1 },
  { "Chloride", "mmol/L", 98, 107 }, { "Creatinine", "mg/dL", 0.6, 1.3 }, { "Calcium", "mg/dL", 8.6, 10.2 },
  { "Hemoglobin", "g/dL", 12, 16 }, { "Hematocrit", "%", 36, 46 }, { "Platelets", "10^3/uL", 150, 400 },
  { "WBC", "10^3/uL", 4, 11 }, { "ALT", "U/L", 7, 56 }, { "AST", "U/L", 10, 40 }, { "Albumin", "g/dL", 3.5, 5 },
  { "Total bilirubin", "mg/dL", 0.2, 1.2 }, { "TSH", "mIU/L", 0.4, 4 }, { "HbA1c", "%", 4, 5.6 },
  { "Triglycerides", "mg/dL", 50, 150 },
}
local drugs = {
  "Metformin 500 mg tablet", "Lisinopril 10 mg", "Lasix 40 mg", "Atorvastatin 20 mg tablet", "Pantoprazole 40 mg",
  "Acetaminophen 325 mg", "Warfarin 5 mg",
}
local conditions = { "Hypertension", "Type 2 diabetes mellitus", "Atrial fibrillation" }

local target, patients, lines, head
local thread
local prepared = {}

-- Each patient gets 15 writes a day, as on a ward. A lone patient gets 205, so that a long history fits in 30 years.
local function time(step, days_later)
  local minutes = step * (patients == 1 and 7 or 97) + (days_later or 0) * 1440
  return os.date("!%Y-%m-%dT%H:%M:%SZ", 631152000 + minutes * 60)
end

local function write(n)
  local patient, step = n * 7919 % patients, math.floor(n / patients)
  local turn = patient + step
  local kind = turn % 10
  local content
  if kind < 7 then
    local test = tests[turn % #tests + 1]
    content = string.format(
      '"kind":"lab","analyte":"%s","value":"%.1f","unit":"%s","ref_low":"%s","ref_high":"%s","collected":"%s"',
      test[1], test[3] + (test[4] - test[3]) * (n % 97) / 97, test[2], test[3], test[4], time(step))
  elseif kind < 9 then
    content = string.format('"kind":"medication","drug":"%s","route":"oral","start":"%s","end":"%s"',
      drugs[turn % #drugs + 1], time(step), time(step, 3))
  else
    content = string.format('"kind":"diagnosis","condition":"%s","onset":"%s"',
      conditions[turn % #conditions + 1], time(step))
  end
  local json = string.format('{"id":"w%d","patient":"p%d","origin":"ehr",%s}', n, patient, content)
  if target == "opa" then
    return string.format('{"input":{"write":%s,"person":"p%d","taking":["metformin","lisinopril"]}}', json, patient)
  end
  return json
end

local function request_from(first)
  local body = {}
  for line = 1, lines do
    body[line] = write(first + line - 1)
  end
  local text = table.concat(body, "\n")
  return head .. #text .. "\r\n\r\n" .. text
end

function setup(started)
  thread = started
end

local sent = 0

function init(arguments)
  target, patients, lines = arguments[1], tonumber(arguments[3]), tonumber(arguments[4])
  Next = tonumber(arguments[2])
  wrk.headers["Content-Type"] = lines == 1 and "application/json" or "application/x-ndjson"
  head = wrk.format("POST"):sub(1, -3) .. "Content-Length: "
  for at = 1, tonumber(arguments[5]) do
    prepared[at] = request_from(Next + (at - 1) * lines)
  end
end

function request()
  sent, Next = sent + 1, Next + lines
  return prepared[sent] or request_from(Next - lines)
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"requests":%d,"micros":%d,"failed":%d,"p99_micros":%d,"max_micros":%d,"next":%d}', summary.requests,
    summary.duration, errors.status + errors.connect + errors.read + errors.write, latency:percentile(99),
    latency.max, thread:get("Next")))
end
