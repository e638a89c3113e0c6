//! Wiring the crates together, and keeping them in step with the configuration file.

use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use skillwire_authoring::{Authoring, Sightings};
use skillwire_catalog::Catalog;
use skillwire_channels::Channels;
use skillwire_engine::{Engine, Hub, Services};
use skillwire_models::Models;
use skillwire_protocol::{Diagnostic, StateEvent};
use skillwire_registry::Registry;
use skillwire_router::Notice;
use skillwire_server::{Address, Auth, Metrics, Server};
use skillwire_store::Store;
use skillwire_tools::Toolbox;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::config::{self, Config};
use crate::config_editor::ConfigEditor;
use crate::context::Context;
use crate::traces::{Collector, Exporter};
use crate::{home, ranking, roots, secrets};

/// How long runs in progress get to finish at shutdown. Container runtimes wait ten seconds.
const DRAIN: Duration = Duration::from_secs(7);
const LAST_WRITES: Duration = Duration::from_secs(1);

/// A running Skillwire.
pub struct App {
    pub server: Arc<Server>,
    pub core: Arc<Core>,
    serving: JoinHandle<()>,
    traces: Option<Exporter>,
}

/// The parts that follow the configuration.
pub struct Core {
    pub engine: Arc<Engine>,
    pub channels: Arc<Channels>,
    pub toolbox: Toolbox,
    pub token: String,
    registry: Registry,
    link: Arc<Link>,
    context: Mutex<Context>,
}

/// Lets the parts that start before the engine report to it.
#[derive(Default)]
struct Link {
    hub: Arc<Hub>,
    sightings: Arc<Sightings>,
    engine: Mutex<(Weak<Engine>, Arc<Catalog>)>,
}

impl Link {
    fn engine(&self) -> Option<Arc<Engine>> {
        self.engine.lock().0.upgrade()
    }

    fn catalog_changed(&self, catalog: Arc<Catalog>) {
        // First, so that a client that hears of an edit finds it in the history.
        self.sightings.saw(&catalog);
        let mut link = self.engine.lock();
        match link.0.upgrade() {
            Some(engine) => {
                drop(link);
                engine.set_catalog(catalog);
            }
            None => link.1 = catalog,
        }
    }

    fn services(
        self: &Arc<Self>,
        context: &Context,
        token: &str,
        earlier: Option<(&Context, &Services)>,
    ) -> Result<Services> {
        let mut settings = context.settings();
        settings.secrets.push(token.to_owned());
        secrets::hold(&settings.secrets);
        // A loaded model and a built index are dear, so they outlive changes that do not concern them.
        let same_models = earlier.filter(|(before, _)| before.models_config() == context.models_config());
        let models = match same_models {
            Some((_, services)) => Arc::clone(&services.models),
            None => {
                let hub = Arc::clone(&self.hub);
                let report = move |progress| hub.announce(&StateEvent::Progress { progress });
                Arc::new(Models::new(context.models_config(), Arc::new(report))?)
            }
        };
        let router = match same_models.filter(|(before, _)| before.config.routing == context.config.routing) {
            Some((_, services)) => services.router.clone(),
            None => {
                let (link, runtime) = (Arc::clone(self), tokio::runtime::Handle::current());
                ranking::router(context, &models, Arc::new(move |notice| link.router_says(&runtime, notice)))
            }
        };
        let is_hosted =
            context.config.routing.encoder_name().is_some_and(|name| models.is_hosted_encoder(name));
        settings.context.semantic.get_or_insert(!is_hosted);
        Ok(Services { models, router, settings })
    }

    fn router_says(self: &Arc<Self>, runtime: &tokio::runtime::Handle, notice: Notice) {
        match notice {
            Notice::Progress(progress) => self.hub.announce(&StateEvent::Progress { progress }),
            Notice::Tested(tests) => {
                self.hub.announce(&StateEvent::SkillTested { id: tests.id.clone(), tests })
            }
            Notice::Index(_) => {
                // The router may be calling from inside the engine, or with a lock held that the status needs.
                let link = Arc::clone(self);
                runtime
                    .spawn(async move { link.engine().inspect(|engine| engine.announce_status()).is_some() });
            }
        }
    }
}

/// An agent's folder is what gives it a view of the skills apart from the default agent's.
fn make_agents_folders(context: &Context) {
    for name in context.config.agents.keys() {
        if let Err(error) = std::fs::create_dir_all(context.home.join("agents").join(name).join("skills")) {
            tracing::warn!(target: "config", "Cannot make the skills folder of the agent {name}: {error}");
        }
    }
}

impl App {
    pub async fn start(context: Context, listener: TcpListener, public: Option<url::Url>) -> Result<Self> {
        let collector = context.config.traces.as_ref().map(Collector::new).transpose()?;
        let core = Core::start(context).await?;
        let traces = collector.map(|collector| collector.observe(core.engine.hub()));
        let home = core.context.lock().home.clone();
        let server = Arc::new(Server {
            engine: Arc::clone(&core.engine),
            authoring: Authoring::start(
                Arc::clone(&core.engine),
                core.registry.clone(),
                home,
                Arc::clone(&core.link.sightings),
            )
            .await,
            channels: Arc::clone(&core.channels),
            configuration: Arc::new(ConfigEditor::new(Arc::clone(&core))),
            sockets: Default::default(),
            metrics: Metrics::observing(core.engine.hub()),
            auth: Auth::new(&core.token),
            address: Address { bound: listener.local_addr()?, public },
            stop: CancellationToken::new(),
        });
        Ok(Self { serving: tokio::spawn(Arc::clone(&server).serve(listener)), server, core, traces })
    }

    /// Lets runs finish, answers the requests that wait for them, and closes everything.
    pub async fn stop(self) {
        self.core.engine.drain(DRAIN).await;
        self.server.stop.cancel();
        let answering = async { tokio::join!(self.serving, self.core.channels.stop()) };
        let _ = tokio::time::timeout(LAST_WRITES, answering).await;
        let _ = tokio::time::timeout(LAST_WRITES, self.server.authoring.close()).await;
        let traces = futures_util::future::OptionFuture::from(self.traces.map(Exporter::finish));
        let closing =
            async { tokio::join!(traces, self.core.engine.store().close(), self.core.toolbox.shutdown()) };
        let _ = tokio::time::timeout(LAST_WRITES, closing).await;
    }
}

impl Core {
    async fn start(context: Context) -> Result<Arc<Self>> {
        let (link, token) = (Arc::new(Link::default()), home::token(&context.home)?);
        make_agents_folders(&context);
        let in_config = |error: anyhow::Error| error.context(context.config_path().display().to_string());
        let services = link.services(&context, &token, None).map_err(in_config)?;
        let (sources, listener) = (roots::sources(&context), Arc::clone(&link));
        let scan = tokio::task::spawn_blocking(move || {
            Registry::start(sources, move |catalog| listener.catalog_changed(catalog))
        });
        let toolbox =
            Toolbox::start(context.tools_config(), context.places(), skillwire_engine::host_tools());
        let toolbox = toolbox.map_err(|error| in_config(error.into()))?;
        let store = Store::open(&context.home.join("db"), context.config.database_url.as_deref()).await?;
        let registry = scan.await??;

        let mut toolsets = toolbox.subscribe();
        let engine = {
            let (mut slot, tools) = (link.engine.lock(), Arc::clone(&toolsets.borrow_and_update()));
            let engine =
                Engine::new(store, Arc::clone(&link.hub), std::mem::take(&mut slot.1), tools, services);
            slot.0 = Arc::downgrade(&engine);
            engine
        };
        let channels = Arc::new(Channels::new(Arc::clone(&engine), context.config.channels()));
        let core =
            Arc::new(Self { engine, channels, toolbox, token, registry, link, context: context.into() });
        let follower = Arc::clone(&core);
        tokio::spawn(async move {
            while toolsets.changed().await.is_ok() {
                let core = Arc::clone(&follower);
                let _ = tokio::task::spawn_blocking(move || core.take_tools()).await;
            }
        });
        Ok(core)
    }

    pub fn context(&self) -> Context {
        self.context.lock().clone()
    }

    /// Gives the engine the toolbox's newest tools.
    pub fn take_tools(&self) {
        let _in_order = self.context.lock();
        let tools = Arc::clone(&self.toolbox.subscribe().borrow());
        self.engine.set_tools(tools);
    }

    pub fn watch_config(self: &Arc<Self>) {
        let (core, runtime) = (Arc::downgrade(self), tokio::runtime::Handle::current());
        self.registry.watch_file(self.context().config_path(), move || {
            let Some(core) = core.upgrade() else { return };
            runtime.spawn_blocking(move || {
                if let Err(problem) = core.reload() {
                    tracing::warn!(target: "config", "{} (keeping the running configuration)", config::sentence(&problem));
                    core.engine.set_config_problem(*problem);
                }
            });
        });
    }

    /// Cancelled when `skillwire restore` wants the home to itself.
    pub fn watch_for_restore(&self) -> CancellationToken {
        let (file, is_asked) = crate::backup::swap::request_to_wait(&self.context().home);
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
        self.apply(Config::load(&self.context().config_path())?)
    }

    pub fn apply(&self, config: Config) -> Result<(), Box<Diagnostic>> {
        let mut running = self.context.lock();
        let context = running.reconfigured(config);
        make_agents_folders(&context);
        let problem = |cause: anyhow::Error| config::problem(&context.config_path(), cause);
        let world = self.engine.world();
        let services =
            self.link.services(&context, &self.token, Some((&running, &world.services))).map_err(problem)?;
        self.toolbox
            .reconfigure(context.tools_config(), context.places())
            .map_err(|error| problem(error.into()))?;
        self.engine.set_tools(Arc::clone(&self.toolbox.subscribe().borrow()));
        self.engine.set_services(services);
        self.channels.configure(context.config.channels());
        self.registry.set_sources(roots::sources(&context));
        tracing::info!(target: "config", "Reloaded the configuration");
        let fixed = |config: &Config| {
            (config.server.clone(), config.database_url.clone(), config.log.clone(), config.traces.clone())
        };
        if fixed(&running.config) != fixed(&context.config) {
            tracing::warn!(target: "config", "Changes to `server`, `database_url`, `log` and `traces` take effect at the next start");
        }
        *running = context;
        Ok(())
    }
}
