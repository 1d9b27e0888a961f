#include "local_session.h"

namespace tensorflow {
namespace compat_detail {

StatusOr<std::unique_ptr<LocalSession>> LocalSession::New(const SessionOptions& options,
                                                          std::shared_ptr<Graph> graph,
                                                          const Opener& open) {
  std::unique_ptr<LocalSession> session(new LocalSession);
  session->has_graph_ = graph != nullptr;
  session->graph_ = graph != nullptr ? std::move(graph) : std::make_shared<Graph>();
  const Owned<TF_SessionOptions> c_options(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  const std::string config = options.config.SerializeAsString();
  TF_SetTarget(c_options.get(), options.target.c_str());
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) {
    TF_SetConfig(c_options.get(), config.data(), config.size(), status);
    if (TF_GetCode(status) != TF_OK) return;
    session->session_ = open ? open(c_options.get(), status)
                             : TF_NewSession(session->graph_->c_graph(), c_options.get(), status);
  }));
  return session;
}

LocalSession::~LocalSession() {
  Checked([&](TF_Status* status) { TF_DeleteSession(session_, status); }).IgnoreError();
}

Status LocalSession::Create(const GraphDef& graph) {
  if (has_graph_) return errors::AlreadyExists("the session has a graph; add to it with Extend");
  return Extend(graph);
}

Status LocalSession::Extend(const GraphDef& graph) {
  TF_RETURN_IF_ERROR(graph_->Import(graph));
  if (graph.node_size() > 0) has_graph_ = true;
  return OkStatus();
}

StatusOr<Request> LocalSession::Resolve(const Names& feeds, const Names& fetches,
                                        const Names& targets) const {
  if (!has_graph_) return errors::InvalidArgument("the session has no graph; call Create first");
  const auto find = [&](const std::string& text) {
    const auto [name, index] = SplitTensorName(text);
    return TF_Output{TF_GraphOperationByName(graph_->c_graph(), name.c_str()), index};
  };
  Request request;
  for (auto [names, tensors] : {std::pair(&feeds, &request.feeds), {&fetches, &request.fetches}}) {
    for (const std::string& name : *names) {
      tensors->push_back(find(name));
      if (tensors->back().oper == nullptr)
        return errors::InvalidArgument("the graph has no tensor '", name, "'");
    }
  }
  for (const std::string& name : targets) {
    request.targets.push_back(find(name).oper);
    if (request.targets.back() == nullptr)
      return errors::NotFound("the graph has no node '", name, "'");
  }
  return request;
}

Status LocalSession::Run(const Request& request, const std::vector<const Tensor*>& values,
                         std::vector<Tensor>* outputs, const char* partial_run) {
  const auto& [feeds, fetches, targets, timeout_in_ms] = request;
  if (outputs == nullptr && !fetches.empty())
    return errors::InvalidArgument("there are fetches, but `outputs` is null");
  if (values.size() != feeds.size())
    return errors::InvalidArgument("there are ", feeds.size(), " feeds, but ", values.size(),
                                   " tensors");
  std::vector<std::shared_ptr<TF_Tensor>> owners;
  std::vector<TF_Tensor*> inputs;
  for (const Tensor* value : values) {
    TF_ASSIGN_OR_RETURN(owners.emplace_back(), value->ToC());
    inputs.push_back(owners.back().get());
  }
  std::string options;
  if (timeout_in_ms != 0) {
    RunOptions message;
    message.set_timeout_in_ms(timeout_in_ms);
    options = message.SerializeAsString();
  }
  const TF_Buffer buffer = BufferOver(options);
  std::vector<TF_Tensor*> results(fetches.size());
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) {
    if (partial_run != nullptr) {
      TF_SessionPRun(session_, partial_run, request.feeds.data(), inputs.data(), CountOf(inputs),
                     request.fetches.data(), results.data(), CountOf(results), nullptr, 0, status);
    } else {
      TF_SessionRun(session_, options.empty() ? nullptr : &buffer, request.feeds.data(),
                    inputs.data(), CountOf(inputs), request.fetches.data(), results.data(),
                    CountOf(results), request.targets.data(), CountOf(request.targets), nullptr,
                    status);
    }
  }));
  if (outputs != nullptr) outputs->clear();
  for (TF_Tensor* result : results) outputs->push_back(Tensor::FromC(result));
  return OkStatus();
}

Status LocalSession::RunNamed(const Feeds& feeds, const Names& fetches, const Names& targets,
                              int64_t timeout_in_ms, std::vector<Tensor>* outputs,
                              const char* partial_run) {
  Names names;
  std::vector<const Tensor*> values;
  for (const auto& [name, value] : feeds) {
    names.push_back(name);
    values.push_back(&value);
  }
  TF_ASSIGN_OR_RETURN(Request request, Resolve(names, fetches, targets));
  request.timeout_in_ms = timeout_in_ms;
  return Run(request, values, outputs, partial_run);
}

Status LocalSession::Run(const RunOptions& options, const Feeds& feeds, const Names& fetches,
                         const Names& targets, std::vector<Tensor>* outputs,
                         RunMetadata* /*metadata*/) {
  return RunNamed(feeds, fetches, targets, options.timeout_in_ms(), outputs, nullptr);
}

Status LocalSession::PRunSetup(const Names& feeds, const Names& fetches, const Names& targets,
                               std::string* handle) {
  if (!targets.empty())
    return errors::Unimplemented("a partial run cannot have targets; fetch an output of each");
  TF_ASSIGN_OR_RETURN(const Request all, Resolve(feeds, fetches, targets));
  const char* c_handle = nullptr;
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) {
    TF_SessionPRunSetup(session_, all.feeds.data(), CountOf(feeds), all.fetches.data(),
                        CountOf(fetches), nullptr, 0, &c_handle, status);
  }));
  const std::scoped_lock lock(mutex_);
  *handle = absl::StrCat("partial run ", num_handles_++);
  partial_runs_.emplace(*handle, PartialRun{{c_handle, TF_DeletePRunHandle}, fetches.size()});
  return OkStatus();
}

// The run is out of the table during a step, and stays out after its last.
Status LocalSession::PRun(const std::string& handle, const Feeds& feeds, const Names& fetches,
                          std::vector<Tensor>* outputs) {
  std::unique_lock lock(mutex_);
  auto entry = partial_runs_.extract(handle);
  lock.unlock();
  if (entry.empty())
    return errors::InvalidArgument("no partial run is waiting under '", handle, "'");
  PartialRun& run = entry.mapped();
  const Status status = RunNamed(feeds, fetches, {}, 0, outputs, run.handle.get());
  if (status.ok()) run.fetches_left -= fetches.size();
  lock.lock();
  if (run.fetches_left > 0) partial_runs_.insert(std::move(entry));
  return status;
}

Status LocalSession::MakeCallable(const CallableOptions& options, CallableHandle* handle) {
  const auto names = [](const auto& field) { return Names(field.begin(), field.end()); };
  TF_ASSIGN_OR_RETURN(Request request, Resolve(names(options.feed()), names(options.fetch()),
                                               names(options.target())));
  request.timeout_in_ms = options.run_options().timeout_in_ms();
  const std::scoped_lock lock(mutex_);
  *handle = num_handles_++;
  callables_[*handle] = std::make_shared<Request>(std::move(request));
  return OkStatus();
}

Status LocalSession::RunCallable(CallableHandle handle, const std::vector<Tensor>& feeds,
                                 std::vector<Tensor>* outputs, RunMetadata* /*metadata*/) {
  std::shared_ptr<const Request> request;
  if (const std::scoped_lock lock(mutex_); callables_.contains(handle))
    request = callables_[handle];
  if (request == nullptr) return errors::InvalidArgument("there is no callable ", handle);
  std::vector<const Tensor*> values;
  for (const Tensor& value : feeds) values.push_back(&value);
  return Run(*request, values, outputs);
}

Status LocalSession::ReleaseCallable(CallableHandle handle) {
  const std::scoped_lock lock(mutex_);
  return callables_.erase(handle) > 0 ? OkStatus()
                                      : errors::InvalidArgument("there is no callable ", handle);
}

Status LocalSession::ListDevices(std::vector<DeviceAttributes>* devices) {
  devices->clear();
  return Checked([&](TF_Status* status) {
    const Owned<TF_DeviceList> list(TF_SessionListDevices(session_, status), TF_DeleteDeviceList);
    for (int i = 0; list != nullptr && i < TF_DeviceListCount(list.get()); ++i) {
      DeviceAttributes& device = devices->emplace_back();
      device.set_name(TF_DeviceListName(list.get(), i, status));
      device.set_device_type(TF_DeviceListType(list.get(), i, status));
      device.set_memory_limit(TF_DeviceListMemoryBytes(list.get(), i, status));
      device.set_incarnation(TF_DeviceListIncarnation(list.get(), i, status));
    }
  });
}

Status LocalSession::Close() {
  return Checked([&](TF_Status* status) { TF_CloseSession(session_, status); });
}

}  // namespace compat_detail

Status NewSession(const SessionOptions& options, Session** session) {
  auto made = compat_detail::LocalSession::New(options, nullptr);
  *session = made.ok() ? made->release() : nullptr;
  return made.status();
}

Session* NewSession(const SessionOptions& options) {
  Session* session = nullptr;
  NewSession(options, &session).IgnoreError();
  return session;
}

}  // namespace tensorflow
