//! Wiring the crates together, and keeping them in step with the configuration file.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use skillwire_authoring::{Authoring, ExternalEdits};
use skillwire_channels::{Backend, Channels};
use skillwire_common::HomeLayout;
use skillwire_engine::Engine;
use skillwire_files::Files;
use skillwire_models::Models;
use skillwire_protocol::{Diagnostic, StateEvent};
use skillwire_registry::Registry;
use skillwire_router::Notice;
use skillwire_state::{Feed, LiveState, Services};
use skillwire_store::Store;
use skillwire_tools::Toolbox;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::config::{self, Config};
use crate::environment::Environment;
use crate::traces::{Collector, Exporter};
use crate::{home, ranking, roots, secrets};

/// How long runs in progress get to finish at shutdown. Container runtimes wait ten seconds.
const DRAIN: Duration = Duration::from_secs(7);
const LAST_WRITES: Duration = Duration::from_secs(1);

/// A running Skillwire, without the HTTP server.
pub struct App {
    pub store: Store,
    pub state: Arc<LiveState>,
    pub engine: Arc<Engine>,
    pub authoring: Arc<Authoring>,
    pub channels: Arc<Channels>,
    pub token: String,
    toolbox: Toolbox,
    registry: Registry,
    reports: Reports,
    environment: Mutex<Environment>,
    traces: Mutex<Option<Exporter>>,
    stopped: CancellationToken,
}

/// Where models and the router report their progress.
#[derive(Clone, Default)]
struct Reports {
    feed: Arc<Feed>,
    /// The status is announced by another task, because the router may report with a lock held that the status needs.
    index_changed: Arc<Notify>,
}

impl Reports {
    fn services(
        &self,
        environment: &Environment,
        token: &str,
        earlier: Option<(&Environment, &Services)>,
    ) -> Result<Services> {
        let mut settings = environment.settings();
        settings.secrets.push(token.to_owned());
        secrets::hold(&settings.secrets, &[]);
        // A loaded model and a built index are slow to make, so they outlive changes that do not concern them.
        let same_models = earlier.filter(|(before, _)| before.models_config() == environment.models_config());
        let models = match same_models {
            Some((_, services)) => Arc::clone(&services.models),
            None => {
                let feed = Arc::clone(&self.feed);
                let report = move |progress| feed.announce(&StateEvent::Progress { progress });
                Arc::new(Models::new(environment.models_config(), Arc::new(report))?)
            }
        };
        let router =
            match same_models.filter(|(before, _)| before.config.routing == environment.config.routing) {
                Some((_, services)) => services.router.clone(),
                None => {
                    let reports = self.clone();
                    ranking::router(environment, &models, Arc::new(move |notice| reports.take(notice)))
                }
            };
        let is_hosted =
            environment.config.routing.encoder_name().is_some_and(|name| models.is_hosted_encoder(name));
        settings.context.semantic.get_or_insert(!is_hosted);
        Ok(Services { models, router, settings })
    }

    fn take(&self, notice: Notice) {
        match notice {
            Notice::Progress(progress) => self.feed.announce(&StateEvent::Progress { progress }),
            Notice::Tested(tests) => {
                self.feed.announce(&StateEvent::SkillTested { id: tests.id.clone(), tests })
            }
            Notice::Index(_) => self.index_changed.notify_one(),
        }
    }
}

/// An agent's folder is what gives it a view of the skills apart from the default agent's.
fn make_agents_folders(environment: &Environment) {
    for name in environment.config.agents.keys() {
        if let Err(error) = std::fs::create_dir_all(environment.home.join(HomeLayout::agent_skills(name))) {
            tracing::warn!(target: "config", "Cannot make the skills folder of the agent {name}: {error}");
        }
    }
}

impl App {
    pub async fn start(environment: Environment) -> Result<Arc<Self>> {
        let collector = environment.config.traces.as_ref().map(Collector::new).transpose()?;
        let token = home::token(&environment.home)?;
        make_agents_folders(&environment);
        let in_config = |error: anyhow::Error| error.context(environment.config_path().display().to_string());
        let reports = Reports::default();
        let services = reports.services(&environment, &token, None).map_err(in_config)?;
        let toolbox =
            Toolbox::start(environment.tools_config(), environment.places(), skillwire_engine::host_tools());
        let toolbox = toolbox.map_err(|error| in_config(error.into()))?;
        let mut toolsets = toolbox.subscribe();
        let tools = Arc::clone(&toolsets.borrow_and_update());
        environment.hand_out_keys(&tools);
        let state = Arc::new(LiveState::new(Arc::clone(&reports.feed), tools, services));

        let external_edits = Arc::new(ExternalEdits::default());
        let on_change = {
            let (state, external_edits) = (Arc::clone(&state), Arc::clone(&external_edits));
            move |catalog| {
                // First, so that a client that hears of an edit finds it in the history.
                external_edits.saw(&catalog);
                state.snapshot().tools.environments().delete_abandoned();
                state.set_catalog(catalog);
            }
        };
        let sources = roots::sources(&environment);
        let scan = tokio::task::spawn_blocking(move || Registry::start(sources, on_change));
        let store = environment.open_store().await?;
        let registry = scan.await??;

        let home = environment.home.clone();
        let authoring =
            Authoring::start(store.clone(), Arc::clone(&state), registry.clone(), home, external_edits).await;
        let files = Files::new(store.clone(), &environment.home);
        let engine = Engine::new(store.clone(), files, Arc::clone(&state), authoring.clone());
        let backend =
            Backend { engine: Arc::clone(&engine), state: Arc::clone(&state), store: store.clone() };
        let app = Arc::new(Self {
            channels: Arc::new(Channels::new(backend, environment.config.channels())),
            traces: collector.map(|collector| collector.observe(&engine)).transpose()?.into(),
            environment: environment.into(),
            stopped: CancellationToken::new(),
            store,
            state,
            engine,
            authoring,
            token,
            toolbox,
            registry,
            reports,
        });
        let weak = Arc::downgrade(&app);
        app.authoring.on_keys_edited(move || {
            // If the file cannot be taken, the keys in force may be those of a skill that is gone.
            if let Some(app) = weak.upgrade().filter(|app| app.reload().is_err()) {
                app.toolbox.tools().skill_keys().replace(Default::default());
            }
        });
        let follower = Arc::clone(&app);
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Ok(()) = toolsets.changed() => follower.take_tools().await,
                    () = follower.reports.index_changed.notified() => follower.state.announce_status(),
                    () = follower.stopped.cancelled() => break,
                }
            }
        });
        Ok(app)
    }

    /// Waits until every MCP server has connected or failed once, and their tools can be granted.
    pub async fn wait_for_tools(self: &Arc<Self>) {
        self.toolbox.settled().await;
        self.take_tools().await;
    }

    /// Lets runs finish, then waits for `answering`, which stops whatever serves them, and closes everything.
    pub async fn stop(&self, answering: impl Future<Output = ()>) {
        self.engine.drain(DRAIN).await;
        let _ =
            tokio::time::timeout(LAST_WRITES, async { tokio::join!(answering, self.channels.stop()) }).await;
        let _ = tokio::time::timeout(LAST_WRITES, self.authoring.close()).await;
        let exporter = self.traces.lock().take();
        let traces = async {
            if let Some(exporter) = exporter {
                exporter.finish(LAST_WRITES).await;
            }
        };
        let closing = async { tokio::join!(traces, self.store.close(), self.toolbox.shutdown()) };
        let _ = tokio::time::timeout(LAST_WRITES, closing).await;
        self.stopped.cancel();
    }

    pub fn environment(&self) -> Environment {
        self.environment.lock().clone()
    }

    /// Puts the toolbox's newest tools in force. It blocks, because it waits for any reload of the skills.
    async fn take_tools(self: &Arc<Self>) {
        let app = Arc::clone(self);
        skillwire_common::threads::blocking(move || {
            let _in_order = app.environment.lock();
            app.state.set_tools(app.toolbox.tools());
        })
        .await;
    }

    pub fn watch_config(self: &Arc<Self>) {
        let app = Arc::downgrade(self);
        let runtime = tokio::runtime::Handle::current();
        self.registry.watch_file(self.environment().config_path(), move || {
            let Some(app) = app.upgrade() else { return };
            runtime.spawn_blocking(move || {
                if let Err(problem) = app.reload() {
                    tracing::warn!(target: "config", "{} (keeping the running configuration)", config::sentence(&problem));
                    app.state.set_config_problem(*problem);
                }
            });
        });
    }

    /// Cancelled when `skillwire restore` wants the home to itself.
    pub fn watch_for_restore(&self) -> CancellationToken {
        let (file, is_asked) = crate::home_swap::request_to_wait(&self.environment().home);
        let asked = CancellationToken::new();
        let ask = asked.clone();
        self.registry.watch_file(file, move || {
            if is_asked() {
                ask.cancel();
            }
        });
        asked
    }

    /// Takes the configuration file as it is now, whole or not at all.
    pub fn reload(&self) -> Result<(), Box<Diagnostic>> {
        self.apply(Config::load(&self.environment().config_path())?)
    }

    pub fn apply(&self, config: Config) -> Result<(), Box<Diagnostic>> {
        let mut running = self.environment.lock();
        let environment = running.reconfigured(config);
        make_agents_folders(&environment);
        let problem = |cause: anyhow::Error| config::problem(&environment.config_path(), cause);
        let snapshot = self.state.snapshot();
        let services = self
            .reports
            .services(&environment, &self.token, Some((&running, &snapshot.services)))
            .map_err(problem)?;
        self.toolbox
            .reconfigure(environment.tools_config(), environment.places())
            .map_err(|error| problem(error.into()))?;
        self.state.set_tools(self.toolbox.tools());
        self.state.set_services(services);
        // Only now does the redactor know them.
        environment.hand_out_keys(&self.toolbox.tools());
        self.channels.configure(environment.config.channels());
        self.registry.set_sources(roots::sources(&environment));
        tracing::info!(target: "config", "Reloaded the configuration");
        let fixed = |config: &Config| {
            (config.server.clone(), config.database_url.clone(), config.log.clone(), config.traces.clone())
        };
        if fixed(&running.config) != fixed(&environment.config) {
            tracing::warn!(target: "config", "Changes to `server`, `database_url`, `log` and `traces` take effect at the next start");
        }
        *running = environment;
        Ok(())
    }
}
