-- Documents are json where they are mostly read whole, and jsonb where queries filter on them or edit them.

CREATE TABLE stacks (
    name                   text PRIMARY KEY,
    region                 text NOT NULL,
    account_id             text NOT NULL,
    role_arn               text NOT NULL,
    external_id            text NOT NULL,
    require_approval       boolean NOT NULL,
    drift_interval_seconds integer NOT NULL,
    spec_version           integer NOT NULL DEFAULT 0,
    last_freeze            jsonb,
    drift_started_at       timestamptz NOT NULL DEFAULT now(),
    drift_checked_at       timestamptz,
    drift_error            text NOT NULL DEFAULT '',
    created_at             timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE specs (
    stack        text NOT NULL REFERENCES stacks ON DELETE CASCADE,
    version      integer NOT NULL,
    source       bytea NOT NULL,
    spec         json NOT NULL,
    images_since json NOT NULL,
    actor        text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stack, version)
);

-- A row that is not owned is reserved by a run that has yet to write it.
CREATE TABLE resources (
    stack       text NOT NULL REFERENCES stacks ON DELETE CASCADE,
    address     text COLLATE "C" NOT NULL,
    account_id  text NOT NULL,
    region      text NOT NULL,
    owned       boolean NOT NULL DEFAULT false,
    record      json NOT NULL DEFAULT '{}',
    observation jsonb NOT NULL DEFAULT '{"health": "unknown"}',
    observed_at timestamptz,
    PRIMARY KEY (stack, address),
    CONSTRAINT one_owner UNIQUE (account_id, region, address)
);

CREATE TABLE definitions (
    hash     text PRIMARY KEY,
    document json NOT NULL,
    used_at  timestamptz NOT NULL DEFAULT now()
);

-- The newest revision that Pinion registered for each content.
CREATE TABLE registrations (
    account_id    text NOT NULL,
    region        text NOT NULL,
    family        text NOT NULL,
    content_key   text NOT NULL,
    arn           text NOT NULL,
    registered_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, region, family, content_key)
);

CREATE SEQUENCE pin_ranks;

CREATE TABLE pins (
    id                  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stack               text NOT NULL,
    address             text COLLATE "C" NOT NULL,
    status              text NOT NULL,
    -- The order in which pins shipped, which staging sets apart from their ids.
    rank                bigint NOT NULL DEFAULT nextval('pin_ranks'),
    definition_hash     text NOT NULL REFERENCES definitions,
    revision_arn        text NOT NULL,
    images              jsonb NOT NULL,
    -- For each image that came from a deploy, the newest spec version at that time.
    image_spec_versions jsonb,
    -- The change that a staged pin carries. Null stands for its whole definition.
    staged_images       jsonb,
    run_id              text NOT NULL,
    shipping_run_id     text NOT NULL,
    actor               text NOT NULL,
    created_at          timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (stack, address) REFERENCES resources ON DELETE CASCADE
);
CREATE INDEX pins_by_service ON pins (stack, address, rank);
CREATE INDEX pins_by_status ON pins (stack, address, status, rank);
CREATE INDEX pins_by_run ON pins (run_id);
CREATE INDEX pins_by_shipper ON pins (shipping_run_id);
CREATE INDEX pins_by_definition ON pins (definition_hash);

-- What recent writes changed, to tell a lagging read from drift.
CREATE TABLE traces (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id text NOT NULL,
    region     text NOT NULL,
    address    text NOT NULL,
    changes    json NOT NULL,
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX traces_by_time ON traces (account_id, region, at);

-- A preview may be of a stack that only applying it will create.
CREATE TABLE plans (
    id           text PRIMARY KEY,
    stack        text NOT NULL,
    spec_version integer NOT NULL,
    reset_pins   boolean NOT NULL,
    preview      bytea,
    report       json NOT NULL,
    fingerprint  text NOT NULL,
    services     text[],
    actor        text NOT NULL,
    actor_id     text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX plans_by_stack ON plans (stack);

CREATE SEQUENCE run_positions;

CREATE TABLE runs (
    id              text PRIMARY KEY,
    seq             bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    stack           text NOT NULL REFERENCES stacks ON DELETE CASCADE,
    kind            text NOT NULL,
    status          text NOT NULL,
    request         json NOT NULL,
    plan_id         text NOT NULL,
    -- Null claims the whole stack.
    claims          text[],
    -- The order of the queue, which a run that needs approval joins late.
    position        bigint,
    actor           text NOT NULL,
    actor_id        text NOT NULL,
    approver        text NOT NULL DEFAULT '',
    idempotency_key text,
    request_hash    text NOT NULL,
    error           json,
    cancellation    json,
    planned         boolean NOT NULL DEFAULT false,
    epoch           integer NOT NULL DEFAULT 0,
    lease_until     timestamptz,
    -- When its job was last inserted; null until its turn comes.
    enqueued_at     timestamptz,
    created_at      timestamptz NOT NULL DEFAULT now(),
    queued_at       timestamptz,
    started_at      timestamptz,
    finished_at     timestamptz,
    expires_at      timestamptz
);
CREATE UNIQUE INDEX runs_by_key ON runs (stack, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX runs_by_stack ON runs (stack, seq);
CREATE INDEX runs_by_status ON runs (status, seq);
CREATE INDEX runs_by_kind ON runs (kind, seq);
CREATE INDEX runs_by_end ON runs (stack, finished_at);
CREATE INDEX runs_by_plan ON runs (plan_id) WHERE plan_id <> '';

CREATE TABLE run_services (
    run_seq bigint NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
    address text COLLATE "C" NOT NULL,
    result  jsonb NOT NULL,
    PRIMARY KEY (run_seq, address)
);
CREATE INDEX run_services_by_address ON run_services (address, run_seq);

CREATE TABLE steps (
    run_id      text NOT NULL REFERENCES runs ON DELETE CASCADE,
    index       integer NOT NULL,
    address     text NOT NULL,
    summary     text NOT NULL,
    step        json NOT NULL,
    status      text NOT NULL DEFAULT 'pending',
    progress    json NOT NULL DEFAULT '{}',
    started_at  timestamptz,
    finished_at timestamptz,
    PRIMARY KEY (run_id, index)
);

-- Events are added under their run's row lock, so within a run they commit in order.
CREATE TABLE events (
    run_id  text NOT NULL REFERENCES runs ON DELETE CASCADE,
    id      bigint GENERATED ALWAYS AS IDENTITY,
    at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    type    text NOT NULL,
    address text NOT NULL,
    message text NOT NULL,
    counts  json,
    PRIMARY KEY (run_id, id)
);

CREATE TABLE tokens (
    id           text PRIMARY KEY,
    secret_hash  bytea NOT NULL UNIQUE,
    name         text NOT NULL,
    role         text NOT NULL,
    stacks       text[],
    services     text[],
    created_at   timestamptz NOT NULL DEFAULT now(),
    expires_at   timestamptz,
    revoked_at   timestamptz,
    last_used_at timestamptz
);

CREATE TABLE audit (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at         timestamptz NOT NULL DEFAULT now(),
    actor      text NOT NULL,
    action     text NOT NULL,
    stack      text NOT NULL,
    subject    text NOT NULL,
    refused    boolean NOT NULL,
    detail     text NOT NULL,
    request_id text NOT NULL
);
CREATE INDEX audit_by_stack ON audit (stack, id);
CREATE INDEX audit_by_actor ON audit (actor, id);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit EXECUTE FUNCTION refuse_change();

CREATE TABLE webhooks (
    id         text PRIMARY KEY,
    url        text NOT NULL,
    format     text NOT NULL,
    events     text[],
    stacks     text[],
    secret     text NOT NULL,
    last_error text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now()
);
